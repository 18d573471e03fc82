#include "net/status.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace dedupd::net {

void log_filter(engine::Filter& filter) {
  const engine::FilterOptions& options = filter.options();
  if (!filter.damage().empty()) {
    spdlog::error("filter {} answers `error storage`: {}", options.name, filter.damage());
    return;
  }
  const engine::Stats stats = filter.stats();
  spdlog::info("filter {}: key {}; {} (m = {}, k = {}) for {} keys{}; error rate at most {:.3g}{}; {}",
               options.name, options.key.text(), format_bytes(stats.bytes), stats.m, stats.k,
               format_count(static_cast<double>(stats.capacity)),
               options.shape.has_window() ? " so far; window " + format_duration(options.shape.window) : "",
               stats.error_rate,
               options.shape.when_full == filter::WhenFull::saturate ? " up to that many" : "",
               options.persistence == store::Persistence::none
                   ? "no state is kept"
                   : fmt::format("state in {}; {} keys loaded", printable(options.folder), stats.keys));
}

std::string describe_status(const engine::FilterSet& filters) {
  std::uint64_t keys = 0;
  std::uint64_t bytes = 0;
  std::string trouble;
  for (const auto& filter : filters.all()) {
    const engine::Stats stats = filter->stats();
    keys += stats.keys;
    bytes += stats.bytes;
    if (!stats.is_healthy()) trouble += fmt::format("; {}: {}", stats.name, stats.status());
  }
  return fmt::format("{} keys in {}{}", format_count(static_cast<double>(keys)), format_bytes(bytes),
                     trouble);
}

}  // namespace dedupd::net
