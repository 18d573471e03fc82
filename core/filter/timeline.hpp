#pragma once

#include <algorithm>

#include "base/clock.hpp"

namespace dedupd::filter {

/// One moment, on a filter's age line and on the wall clock.
struct Stamp {
  Duration age{};
  Duration wall{};
};

/// A filter's age. It follows the steady clock; wall time measures only the gap between two runs.
class Timeline {
 public:
  explicit Timeline(const Clock& clock) : clock_(clock), offset_(-clock.steady()) {}

  /// Goes on from the last moment that an earlier run recorded.
  void resume(const Stamp& last) {
    // Whatever a wrong clock has stored, the sums must not overflow.
    const Duration wall = clock_.wall();
    const Duration downtime = wall - std::clamp(last.wall, Duration::zero(), wall);
    offset_ =
        std::min(last.age, Duration::max() / 2) + std::min(downtime, Duration::max() / 4) - clock_.steady();
  }

  [[nodiscard]] Duration now() const { return clock_.steady() + offset_; }
  [[nodiscard]] Duration wall() const { return clock_.wall(); }
  [[nodiscard]] Stamp stamp() const { return {now(), wall()}; }

 private:
  const Clock& clock_;
  Duration offset_;
};

}  // namespace dedupd::filter
