#include "net/destinations.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "store/undelivered.hpp"

namespace dedupd::net {
namespace {

/// Claims those of `keys` that are neither recorded nor claimed, and returns how many that is.
std::size_t claim(engine::Claimant& claimant, const std::vector<Fingerprint>& keys) {
  std::vector<engine::Event> events;
  events.reserve(keys.size());
  for (const Fingerprint& key : keys) events.push_back({.key = key});
  engine::Request request{events, &claimant};
  claimant.filter()->decide(request);
  return request.claimed;
}

}  // namespace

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

std::vector<std::string> Destinations::kept_files() {
  std::vector<std::string> names = files_.list(folder_);
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(".forward") && !name.ends_with(".seen_to");
  });
  return names;
}

std::shared_ptr<Route> Destinations::route(const std::string& origin) {
  std::shared_ptr<Route> route = routes_[origin].lock();
  if (!route) routes_[origin] = route = std::make_shared<Route>(Route{origin, nullptr});
  return route;
}

void Destinations::point(Route& route, const config::Address& address, const config::TlsFiles& tls,
                         const std::shared_ptr<engine::Filter>& filter) {
  const std::shared_ptr<Destination> before = std::exchange(route.destination, get(address, tls));
  if (!before) return resume(route.origin, *route.destination, filter);
  if (before == route.destination) return;
  // The old target may be gone for good, and its claims would hold up these keys for ever.
  for (Parcel& parcel : before->take_undelivered()) {
    Destination& next = parcel.origin == route.origin ? *route.destination : *before;
    next.send(std::move(parcel));
  }
  before->wake_waiters(loop_);
}

void Destinations::resume(const std::string& origin, Destination& destination,
                          const std::shared_ptr<engine::Filter>& filter) {
  if (!resumed_.insert(origin).second || std::ranges::count(kept_files(), origin) == 0) return;
  const std::string path = folder_ + "/" + origin;
  std::vector<store::Undelivered<std::string>> parts;
  try {
    parts = store::read_undelivered(files_, path);
  } catch (const store::Damage& damage) {
    const std::string aside = path + ".damaged-" + std::to_string(system_clock().wall().count());
    files_.rename(path, aside);
    spdlog::error("{}; it is set aside as {}, and its events are not sent", damage.what(), printable(aside));
    return;
  }
  spdlog::info("sending the events that were kept at the last stop to {}", destination.name());
  still_on_disk_.insert(origin);
  const auto claimant = std::make_shared<engine::Claimant>(filter);
  for (auto& part : parts) {
    const bool is_last = &part == &parts.back();
    destination.send({.bytes = std::move(part.lines),
                      .claimant = claimant,
                      .claims = claim(*claimant, part.keys),
                      .done =
                          [this, origin, is_last] {
                            if (is_last) remove_kept(origin);
                          },
                      .origin = origin});
  }
}

void Destinations::remove_kept(const std::string& origin) {
  try {
    if (still_on_disk_.erase(origin) > 0) files_.remove(folder_ + "/" + origin);
  } catch (const IoError& error) {
    spdlog::warn("{}; its events will be sent again at the next start", error.what());
  }
}

void Destinations::report_orphans() {
  if (entries_.empty() && ::access(folder_.c_str(), R_OK) != 0) return;
  for (const std::string& name : kept_files()) {
    if (resumed_.contains(name)) continue;
    spdlog::warn(
        "{}/{} holds undelivered events; they go out once a listener of that name has that setting again",
        printable(folder_), printable(name));
  }
}

void Destinations::keep_undelivered() {
  std::vector<Parcel> parcels;
  for (const Entry& entry : entries_)
    std::ranges::move(entry.destination->take_undelivered(), std::back_inserter(parcels));
  loop_.run_until([&] { return dispatcher_.is_idle(); });  // Commits come before the claims that follow them.
  std::map<std::string, std::vector<store::Undelivered<std::string_view>>> by_origin;
  for (const Parcel& parcel : parcels) {
    by_origin[parcel.origin].push_back({parcel.text(), parcel.claimant
                                                           ? parcel.claimant->withdraw(parcel.claims)
                                                           : std::vector<Fingerprint>()});
  }
  for (const std::string& origin : std::set(still_on_disk_)) {
    if (!by_origin.contains(origin)) remove_kept(origin);
  }
  still_on_disk_.clear();
  try_each(by_origin, [&](const auto& entry) {
    make_private_folder(folder_);
    store::write_undelivered(files_, folder_, entry.first, entry.second);
    spdlog::warn("undelivered events are kept in {}/{}, and go out first at the next start",
                 printable(folder_), entry.first);
  });
}

}  // namespace dedupd::net
