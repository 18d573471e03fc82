#include "pipe/report.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace dedupd::pipe {
namespace {

using namespace std::chrono_literals;

constexpr unsigned most_examples = 5;

}  // namespace

Report::Report(const key::KeySpec& key, std::optional<std::uint64_t> total_bytes, bool shows_progress)
    : tally_(key.text()),
      total_bytes_(total_bytes),
      shows_progress_(shows_progress),
      started_(system_clock().steady()),
      last_shown_(started_) {}

void Report::count(std::span<const engine::Event> events, const std::string& file, std::uint64_t first_line) {
  const std::uint64_t errors = tally_.counts().all_errors();
  tally_.count(events);
  if (tally_.counts().all_errors() == errors) return;
  for (const engine::Event& event : events) {
    if (examples_ == most_examples) break;
    if (event.fault == Fault::none) continue;
    ++examples_;
    clear_progress();
    spdlog::warn("{}:{}: error {}: {}", file, first_line + event.line, name_of(describe(event.fault).code),
                 describe(event.fault).sentence);
  }
  if (const auto warning = tally_.take_warning(false)) {
    clear_progress();
    spdlog::warn("{}", *warning);
  }
}

void Report::show_progress(std::uint64_t bytes_read) {
  if (!shows_progress_) return;
  const Duration now = system_clock().steady();
  if (now - last_shown_ < 100ms) return;
  last_shown_ = now;
  std::string bar;
  if (total_bytes_) {
    const double done =
        std::min(static_cast<double>(bytes_read) / static_cast<double>(*total_bytes_ + 1), 1.0);
    bar = fmt::format("[{:<24}] {:3.0f}% ", std::string(static_cast<std::size_t>(done * 24.99), '='),
                      100 * done);
  }
  const engine::Counts& counts = tally_.counts();
  // Wrapping is off meanwhile, or a narrow terminal would fill with old bars.
  fmt::print(stderr, "\r\x1B[?7l{}{}, {} new, {} seen\x1B[K\x1B[?7h", bar, format_bytes(bytes_read),
             format_count(static_cast<double>(counts.fresh)), format_count(static_cast<double>(counts.seen)));
  progress_is_shown_ = true;
}

void Report::clear_progress() {
  if (std::exchange(progress_is_shown_, false)) std::fputs("\r\x1B[K", stderr);
}

void Report::conclude(bool unjudged_were_passed) {
  clear_progress();
  const engine::Counts& counts = tally_.counts();
  if (const auto warning = tally_.take_warning(true)) spdlog::warn("{}", *warning);
  const std::uint64_t unjudged = counts.all_errors();
  if (unjudged == 0 && ::isatty(STDERR_FILENO) == 0) return;
  spdlog::warn("{} new, {} seen, {} unjudged{} in {}", counts.fresh, counts.seen, unjudged,
               unjudged > 0 && unjudged_were_passed ? " (passed through)" : "",
               format_duration(system_clock().steady() - started_));
}

}  // namespace dedupd::pipe
