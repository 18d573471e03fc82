#pragma once

#include <algorithm>

#include "config/options.hpp"
#include "engine/environment.hpp"

namespace dedupd::config {

/// The workers and the memory that the settings allow.
inline engine::Environment make_environment(const DaemonOptions& daemon, const Clock& clock = system_clock(),
                                            store::FileSystem& files = store::posix_file_system()) {
  const std::uint64_t buffer_bytes =
      std::max({daemon.max_memory / 8, std::uint64_t{128} << 20U, std::uint64_t{6} * daemon.max_line});
  return {clock, files, engine::Workers(daemon.threads), Budget(daemon.max_memory), Budget(buffer_bytes)};
}

}  // namespace dedupd::config
