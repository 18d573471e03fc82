#pragma once

#include <algorithm>

#include "base/clock.hpp"

namespace dedupd {

/// Delays that double, from `first` up to `longest`.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next() {
    const Duration delay = next_;
    next_ = std::min(2 * next_, longest_);
    return delay;
  }
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace dedupd
