#pragma once

#include <cstdint>
#include <string>

namespace dedupd::bench {

struct Workload {
  std::string shape;  ///< See `event_for` in workloads.cpp.
  std::uint64_t count = 0;
  unsigned repeats_percent = 0;
  std::uint64_t seed = 0;
};

/// Writes the workload to `path`, and returns its number of distinct keys.
std::uint64_t write_workload(const Workload& workload, const std::string& path);

}  // namespace dedupd::bench
