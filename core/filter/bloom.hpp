#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/fingerprint.hpp"
#include "filter/bit_array.hpp"
#include "filter/geometry.hpp"

namespace dedupd::filter {

/// Which of `shards` shards a key belongs to. `shards` is a power of two.
inline unsigned shard_of(const Fingerprint& key, unsigned shards) {
  return static_cast<unsigned>(((key.high >> 32U) * shards) >> 32U);
}

/// One Bloom array. It takes keys in bulk, so that their cache misses overlap.
class Bloom {
 public:
  explicit Bloom(const Geometry& geometry) : geometry_(geometry), bits_(geometry.words()) {}

  /// Sets present[i] where all bits of keys[i] are set. Keys already marked are not looked at.
  void mark_present(std::span<const Fingerprint> keys, std::span<std::uint8_t> present) const;

  /// For keys that come too few at a time for the calls around this one to overlap their misses.
  void prefetch(const Fingerprint& key) const;

  /// Threads may insert at once if each has its own shard, out of at most `most_shards()`.
  void insert(std::span<const Fingerprint> keys);

  [[nodiscard]] unsigned most_shards() const {
    return geometry_.layout == Layout::classic ? most_regions : geometry_.regions;
  }

  [[nodiscard]] std::vector<std::uint64_t> bit_positions(const Fingerprint& key) const;
  [[nodiscard]] const BitArray& bits() const { return bits_; }

 private:
  Geometry geometry_;
  BitArray bits_;
};

}  // namespace dedupd::filter
