#include "net/destinations.hpp"

#include <algorithm>

namespace dedupd::net {

std::shared_ptr<Destination> Destinations::get(const config::Address& address, const config::TlsFiles& tls) {
  for (const Entry& entry : entries_) {
    if (entry.address == address && (!address.tls || entry.tls == tls)) return entry.destination;
  }
  entries_.push_back({address, tls,
                      address.kind == config::Address::Kind::file
                          ? make_file_destination(loop_, dispatcher_, address)
                          : make_socket_destination(loop_, dispatcher_, address, tls)});
  return entries_.back().destination;
}

std::vector<std::shared_ptr<Destination>> Destinations::all() const {
  std::vector<std::shared_ptr<Destination>> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.destination);
  return all;
}

bool Destinations::have_delivered_all() const {
  return std::ranges::all_of(entries_,
                             [](const Entry& entry) { return entry.destination->backlog_bytes() == 0; });
}

void Destinations::drop_unused() {
  std::erase_if(entries_, [](const Entry& entry) {
    return entry.destination.use_count() == 1 && entry.destination->backlog_bytes() == 0;
  });
}

std::shared_ptr<Route> Destinations::route(const std::string& origin) {
  std::shared_ptr<Route> route = routes_[origin].lock();
  if (!route) routes_[origin] = route = std::make_shared<Route>(Route{origin, nullptr});
  return route;
}

void Destinations::point(Route& route, const config::Address& address, const config::TlsFiles& tls,
                         const std::shared_ptr<engine::Filter>& filter) {
  const std::shared_ptr<Destination> before = std::exchange(route.destination, get(address, tls));
  if (!before) return kept_.resume(route.origin, *route.destination, filter);
  if (before == route.destination) return;
  // The old target may be gone for good, and its claims would hold up these keys for ever.
  for (Parcel& parcel : before->take_undelivered()) {
    Destination& next = parcel.origin == route.origin ? *route.destination : *before;
    next.send(std::move(parcel));
  }
  before->wake_waiters(loop_);
}

void Destinations::keep_undelivered() {
  std::vector<Parcel> parcels;
  for (const Entry& entry : entries_)
    std::ranges::move(entry.destination->take_undelivered(), std::back_inserter(parcels));
  loop_.run_until([&] { return dispatcher_.is_idle(); });  // What was delivered is committed first.
  kept_.keep(parcels);
}

}  // namespace dedupd::net
