#pragma once

#include <algorithm>
#include <cstdint>

namespace dedupd::store {

enum class Persistence : std::uint8_t {
  journal,
  sync,
  snapshot,
  none,
  /// Snapshots of keys that are safe elsewhere, so a failed one stops nothing. No setting asks for it.
  cache,
};

constexpr bool has_journal(Persistence persistence) {
  return persistence == Persistence::journal || persistence == Persistence::sync;
}

/// A save is due once the journal is as large as the filter. A tiny filter is given more, to save less often.
constexpr std::uint64_t journal_limit(std::uint64_t filter_bytes) {
  return std::max<std::uint64_t>(filter_bytes, 1U << 20U);
}

/// During a save: the old files, the new ones and a full journal. Keys that arrive meanwhile come on top.
constexpr std::uint64_t peak_disk_bytes(Persistence persistence, std::uint64_t filter_bytes) {
  if (persistence == Persistence::none) return 0;
  return 2 * filter_bytes + (has_journal(persistence) ? journal_limit(filter_bytes) : 0);
}

}  // namespace dedupd::store
