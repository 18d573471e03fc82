#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/budget.hpp"
#include "base/fingerprint.hpp"

namespace dedupd::engine {

using ClaimantId = std::uint64_t;
inline constexpr ClaimantId nobody = 0;

/// Who has claimed each key that is on its way to delivery: an exact table with linear probing.
class ClaimTable {
 public:
  explicit ClaimTable(Budget& memory) : lease_(memory) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] ClaimantId owner_of(const Fingerprint& key) const {
    return size_ == 0 ? nobody : slots_[find(key)].owner;
  }

  void prefetch(const Fingerprint& key) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[key.low & (slots_.size() - 1)]);
  }

  /// `key` must be unclaimed. False if the budget has no room for it.
  bool claim(const Fingerprint& key, ClaimantId owner) {
    if (4 * size_ >= slots_.size() && !grow() && 2 * size_ >= slots_.size()) return false;
    slots_[find(key)] = {key, owner};
    ++size_;
    return true;
  }

  /// All of `keys` must be claimed.
  void release(std::span<const Fingerprint> keys);

  /// Frees the memory of a table that is not in use.
  void shrink_if_empty();

 private:
  struct Slot {
    Fingerprint key;
    ClaimantId owner = nobody;
  };

  [[nodiscard]] std::size_t find(const Fingerprint& key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = key.low & mask;
    while (slots_[at].owner != nobody && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  bool grow();

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
  Lease lease_;
};

}  // namespace dedupd::engine
