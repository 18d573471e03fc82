#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/clock.hpp"

namespace dedupd::net {

/// Times from reading a batch to having its verdicts.
struct LatencyHistogram {
  static constexpr std::array<double, 10> bounds_seconds{1e-5, 5e-5, 1e-4, 5e-4, 1e-3,
                                                         5e-3, 0.01, 0.05, 0.25, 1};
  std::array<std::uint64_t, bounds_seconds.size() + 1> counts{};
  double sum_seconds = 0;

  void add(Duration latency) {
    const double seconds = in_seconds(latency);
    ++counts[static_cast<std::size_t>(std::ranges::lower_bound(bounds_seconds, seconds) -
                                      bounds_seconds.begin())];
    sum_seconds += seconds;
  }
};

}  // namespace dedupd::net
