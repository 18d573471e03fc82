#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/tally.hpp"

namespace dedupd::pipe {

/// What a run says on stderr: always the unjudged lines, and on a terminal its progress and counts.
class Report {
 public:
  Report(const key::KeySpec& key, std::optional<std::uint64_t> total_bytes, bool shows_progress);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { clear_progress(); }

  void count(std::span<const engine::Event> events, const std::string& file, std::uint64_t first_line);
  void show_progress(std::uint64_t bytes_read);
  void conclude(bool unjudged_were_passed);

 private:
  void clear_progress();

  engine::Tally tally_;
  std::optional<std::uint64_t> total_bytes_;
  bool shows_progress_;
  bool progress_is_shown_ = false;
  Duration started_;
  Duration last_shown_;
  unsigned examples_ = 0;
};

}  // namespace dedupd::pipe
