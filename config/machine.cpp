#include "config/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace dedupd::config {
namespace {

template <class Number>
void tighten(std::optional<Number>& limit, Number found) {
  if (found > 0) limit = std::min(limit.value_or(found), found);
}

/// "max", -1 and a missing file all leave a limit as it is.
void read_limits_in(const std::string& folder, CgroupLimits& limits) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (period > 0) tighten(limits.cpus, quota / period);
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    std::uint64_t bytes = 0;
    std::ifstream(folder + name) >> bytes;
    tighten(limits.memory, bytes);
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (!controllers.empty() && !controllers.starts_with("cpu") && controllers != "memory") continue;
    for (std::filesystem::path path = group;; path = path.parent_path()) {
      read_limits_in(root + "/sys/fs/cgroup/" + controllers + path.string(), limits);
      if (!path.has_relative_path()) break;
    }
  }
  return limits;
}

unsigned usable_cpus() {
  cpu_set_t allowed;
  const bool is_known = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const double cpus =
      is_known ? CPU_COUNT(&allowed) : static_cast<double>(std::thread::hardware_concurrency());
  return static_cast<unsigned>(
      std::clamp(std::ceil(std::min(cpus, read_cgroup_limits().cpus.value_or(cpus))), 1.0, 256.0));
}

std::uint64_t usable_memory() {
  const auto machine = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(machine, read_cgroup_limits().memory.value_or(machine));
}

std::string default_state_dir() {
  if (const std::string folders = environment("STATE_DIRECTORY"); !folders.empty())
    return folders.substr(0, folders.find(':'));
  if (const std::string base = environment("XDG_STATE_HOME"); base.starts_with('/')) return base + "/dedupd";
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.local/state/dedupd";
}

}  // namespace dedupd::config
