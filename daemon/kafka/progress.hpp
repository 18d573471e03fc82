#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace dedupd::kafka {

/// What a member's thread tells the one that serves /metrics.
struct Progress {
  std::atomic<std::uint64_t> transactions = 0;
  std::atomic<std::uint64_t> setbacks = 0;
  std::atomic<std::uint64_t> unjudged = 0;
  std::atomic<std::uint64_t> rebuilt_keys = 0;
  std::atomic<std::int64_t> rebuild_remaining = 0;
  std::atomic<bool> is_working = false;  ///< In the group, with its filters rebuilt.

  std::mutex mutex;
  std::map<std::pair<std::string, int>, std::int64_t> lag;  ///< By topic and partition; guarded by the mutex.
};

}  // namespace dedupd::kafka
