#include "engine/claim_table.hpp"

#include <algorithm>
#include <utility>

namespace dedupd::engine {
namespace {

constexpr std::size_t fewest_slots = 1024;
// A few batches can be claimed even when buffers have used up the budget.
constexpr std::size_t surest_slots = 1U << 16U;
// A small table is kept sparse, for speed; a large one dense, for memory.
constexpr std::size_t most_sparse_slots = 1U << 17U;
// A commit is one journal record, whose length has 32 bits.
constexpr std::size_t most_slots = 1U << 27U;

}  // namespace

bool ClaimTable::grow() {
  if (slots_.size() >= most_sparse_slots && 2 * size_ < slots_.size()) return false;
  const std::size_t count = std::max(2 * slots_.size(), fewest_slots);
  const std::size_t bytes = count * (sizeof(Slot) + sizeof(Fingerprint));  // Claims list their keys too.
  if (count <= surest_slots) lease_.resize(bytes);
  if (count > most_slots || !lease_.try_resize(bytes)) return false;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(count))) {
    if (slot.owner != nobody) slots_[find(slot.key)] = slot;
  }
  return true;
}

void ClaimTable::release(std::span<const Fingerprint> keys) {
  constexpr std::size_t lookahead = 16;
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + lookahead < keys.size()) prefetch(keys[i + lookahead]);
    // Later entries move back into the hole, so that no probe ends early.
    std::size_t hole = find(keys[i]);
    for (std::size_t at = (hole + 1) & mask; slots_[at].owner != nobody; at = (at + 1) & mask) {
      if (((at - slots_[at].key.low) & mask) < ((at - hole) & mask)) continue;
      slots_[hole] = slots_[at];
      hole = at;
    }
    slots_[hole].owner = nobody;
  }
  size_ -= keys.size();
}

void ClaimTable::shrink_if_empty() {
  if (size_ > 0) return;
  slots_ = std::vector<Slot>();
  lease_.resize(0);
}

}  // namespace dedupd::engine
