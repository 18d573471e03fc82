#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/fingerprint.hpp"

namespace dedupd::engine {

/// The fresh keys of one decision, in order, as the journal takes them, with an exact index.
class KeyList {
 public:
  /// Empties the list, and makes room for `most` keys.
  void reset(std::size_t most) {
    keys_.clear();
    slots_.assign(std::bit_ceil(4 * most + 1), 0);
  }

  /// The slot that holds `key`'s position plus one, or the zero slot where that belongs.
  std::uint32_t& slot_of(const Fingerprint& key) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = key.low & mask;
    while (slots_[at] != 0 && keys_[slots_[at] - 1] != key) at = (at + 1) & mask;
    return slots_[at];
  }

  void append(const Fingerprint& key, std::uint32_t& slot) {
    keys_.push_back(key);
    slot = static_cast<std::uint32_t>(keys_.size());
  }

  [[nodiscard]] std::span<const Fingerprint> keys() const { return keys_; }

 private:
  std::vector<Fingerprint> keys_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace dedupd::engine
