#pragma once

#include <thread>

#include "engine/filter_set.hpp"

namespace dedupd::engine {

/// Ticks and saves a set of filters until it is destroyed. Waiting for a disk does not belong in TBB's
/// tasks, and a long save must not hold up the journals, so each job has a thread.
class Upkeep {
 public:
  static constexpr Duration interval = std::chrono::milliseconds(400);

  explicit Upkeep(const FilterSet& filters);
  ~Upkeep();

 private:
  std::jthread ticker_;
  std::jthread saver_;
};

}  // namespace dedupd::engine
