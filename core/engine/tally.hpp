#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/event.hpp"
#include "engine/stats.hpp"

namespace dedupd::engine {

/// Counts verdicts, and notices when most events lack the key, or the input is not one event a line.
class Tally {
 public:
  explicit Tally(std::string key) : key_(std::move(key)) {}

  void count(std::span<const Event> events);
  void count_error(Fault fault);
  [[nodiscard]] const Counts& counts() const { return counts_; }

  /// A sentence about a wrong key, at most once. Before the end of the input, a few events are not enough.
  std::optional<std::string> take_warning(bool at_end);

  /// For senders that read no replies: a sentence about UTF-16 and the like, at most once for each cause.
  std::optional<std::string> take_advice();

 private:
  std::string key_;
  Counts counts_;
  std::uint64_t recent_ = 0;
  std::uint64_t recent_without_key_ = 0;
  bool warned_ = false;
  std::vector<Fault> wrong_forms_;
  std::size_t advised_ = 0;  ///< Of that many of them.
};

}  // namespace dedupd::engine
