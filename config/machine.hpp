#pragma once

// The defaults that depend on where the program runs.

#include <cstdint>
#include <optional>
#include <string>

namespace dedupd::config {

struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<std::uint64_t> memory;
};

/// The tightest limits on this process's cgroup and its parents, version 1 or 2. `root` is put before
/// /proc and /sys.
CgroupLimits read_cgroup_limits(const std::string& root = "");

unsigned usable_cpus();
std::uint64_t usable_memory();

/// Empty if the environment names no home.
std::string default_state_dir();

}  // namespace dedupd::config
