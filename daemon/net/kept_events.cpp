#include "net/kept_events.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "store/undelivered.hpp"

namespace dedupd::net {
namespace {

/// Claims those of `keys` that are neither recorded nor claimed.
engine::Claims claim(engine::Claimant& claimant, const std::vector<Fingerprint>& keys) {
  std::vector<engine::Event> events;
  events.reserve(keys.size());
  for (const Fingerprint& key : keys) events.push_back({.key = key});
  engine::Request request{events, &claimant};
  claimant.filter()->decide(request);
  return claimant.take();
}

}  // namespace

std::vector<std::string> KeptEvents::origins() {
  std::vector<std::string> names = files_.list(folder_);
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(".forward") && !name.ends_with(".seen_to");
  });
  return names;
}

void KeptEvents::resume(const std::string& origin, Destination& destination,
                        const std::shared_ptr<engine::Filter>& filter) {
  if (!resumed_.insert(origin).second || std::ranges::count(origins(), origin) == 0) return;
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
  engine::Claimant claimant(filter);
  for (auto& part : parts) {
    const bool is_last = &part == &parts.back();
    destination.send({.bytes = std::move(part.lines),
                      .claims = claim(claimant, part.keys),
                      .done =
                          [this, origin, is_last] {
                            if (is_last) remove(origin);
                          },
                      .origin = origin});
  }
}

void KeptEvents::remove(const std::string& origin) {
  try {
    if (still_on_disk_.erase(origin) > 0) files_.remove(folder_ + "/" + origin);
  } catch (const IoError& error) {
    spdlog::warn("{}; its events will be sent again at the next start", error.what());
  }
}

void KeptEvents::report_orphans() {
  try {
    for (const std::string& name : origins()) {
      if (resumed_.contains(name)) continue;
      spdlog::warn(
          "{}/{} holds undelivered events; they go out once a listener of that name has that setting again",
          printable(folder_), printable(name));
    }
  } catch (const IoError& error) {
    spdlog::debug("{}", error.what());  // A daemon that keeps nothing needs no access to state_dir.
  }
}

void KeptEvents::keep(const std::vector<Parcel>& parcels) {
  std::map<std::string, std::vector<store::Undelivered<std::string_view>>> by_origin;
  for (const Parcel& parcel : parcels)
    by_origin[parcel.origin].push_back({parcel.text(), parcel.claims.keys()});
  for (const std::string& origin : std::set(still_on_disk_)) {
    if (!by_origin.contains(origin)) remove(origin);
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
