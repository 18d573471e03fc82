#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/event.hpp"
#include "engine/stats.hpp"

namespace dedupd::engine {

/// Counts verdicts, and notices when most events lack the key.
class Tally {
 public:
  explicit Tally(std::string key) : key_(std::move(key)) {}

  void count(std::span<const Event> events);
  void count_error(Fault fault) { ++counts_.errors[static_cast<std::size_t>(describe(fault).code)]; }
  [[nodiscard]] const Counts& counts() const { return counts_; }

  /// A sentence about a wrong key, at most once. Before the end of the input, a few events are not enough.
  std::optional<std::string> take_warning(bool at_end);

 private:
  std::string key_;
  Counts counts_;
  std::uint64_t recent_ = 0;
  std::uint64_t recent_without_key_ = 0;
  bool warned_ = false;
};

}  // namespace dedupd::engine
