#pragma once

#include <functional>
#include <string>

#include "kafka/admin.hpp"
#include "key/secret.hpp"

namespace dedupd::kafka {

/// What all members of a group agree on.
struct Group {
  std::string id;  ///< Random, so that a cache is never taken for that of another group of the same name.
  key::Secret secret;
  int partitions = 0;
  int output_partitions = 0;
  std::string changelog;
  std::string routed;  ///< Empty with partitioned_by_key.
};

/// Part of the stored format. A filter's regions go by the other half of the fingerprint, and its hash
/// tables by the other end of this one.
inline int partition_of(const Fingerprint& key, int partitions) {
  return static_cast<int>(((key.low >> 32U) * static_cast<std::uint64_t>(partitions)) >> 32U);
}

/// Checks the topics, creates the internal ones, and reads or else writes the group's metadata record.
/// `check_stop` may throw to give up. Throws ConfigError for a mismatch, and Setback.
Group set_up_group(const config::MemberOptions& options, Admin& admin,
                   const std::function<void()>& check_stop);

}  // namespace dedupd::kafka
