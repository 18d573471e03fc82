#include "net/metrics.hpp"

#include <fmt/format.h>

#include <map>

namespace dedupd::net {
namespace {

using engine::Stats;

void add_filters(MetricsPage& page, const std::vector<Stats>& all) {
  page.family("verdicts_total", "Events judged, by verdict; checks are counted apart.");
  for (const Stats& stats : all) {
    const engine::Counts& counts = stats.counts;
    for (const auto& [verdict, count] :
         {std::pair{"new", counts.fresh}, {"seen", counts.seen}, {"held", counts.held}}) {
      page.sample(label("filter", stats.name) + "," + label("verdict", verdict), count);
    }
  }
  page.family("errors_total", "Events that could not be judged, by error code.");
  for (const Stats& stats : all) {
    for (std::size_t code = 0; code < error_code_names.size(); ++code) {
      page.sample(label("filter", stats.name) + "," + label("code", error_code_names[code]),
                  stats.counts.errors[code]);
    }
  }
  const auto each = [&](std::string_view name, std::string_view help, auto value) {
    page.family(name, help);
    for (const Stats& stats : all) page.sample(label("filter", stats.name), std::invoke(value, stats));
  };
  each("checks_total", "Checks answered.", [](const Stats& s) { return s.counts.checks; });
  each("keys", "Keys that are remembered.", &Stats::keys);
  each("capacity_keys", "Keys that the live generations can take.", &Stats::capacity);
  each("fill_ratio", "The share of bits that are set.", &Stats::fill);
  each("estimated_error_rate", "The chance now that a fresh key is called seen.",
       &Stats::estimated_error_rate);
  each("error_rate_ceiling", "The ceiling on that chance.", &Stats::error_rate);
  each("memory_bytes", "The size of the filter's arrays.", &Stats::bytes);
  each("generations", "Live generations.", &Stats::generations);
  each("claims", "Keys that are claimed and not yet committed.", &Stats::claims);
  each("full", "1 while fresh keys get error full.", &Stats::full);
  each("oldest_key_age_seconds", "The age of the oldest key.",
       [](const Stats& s) { return in_seconds(s.oldest_key); });
  each("storage_failing", "1 while keys cannot be recorded.",
       [](const Stats& s) { return s.storage.failing; });
  each("failed_saves", "Saves that have failed in a row.",
       [](const Stats& s) { return s.storage.failed_saves; });
  each("journal_bytes", "The size of the journal.", [](const Stats& s) { return s.storage.journal_bytes; });
  each("journal_lag_seconds", "How long records have waited to be synced.",
       [](const Stats& s) { return in_seconds(s.storage.journal_lag); });
}

void add_destinations(MetricsPage& page, const Destinations& destinations) {
  std::map<std::string, std::pair<std::size_t, bool>> by_name;  // Two may differ only in their certificates.
  for (const auto& destination : destinations.all()) {
    auto& [backlog, is_away] = by_name[label("destination", destination->name())];
    backlog += destination->backlog_bytes();
    is_away = is_away || destination->is_away();
  }
  page.family("forward_backlog_bytes", "Memory held by events that are not yet delivered.");
  for (const auto& [name, state] : by_name) page.sample(name, state.first);
  page.family("destination_up", "0 while a destination is away.");
  for (const auto& [name, state] : by_name) page.sample(name, !state.second);
}

void add_latency(MetricsPage& page, const LatencyHistogram& latency) {
  page.family("batch_latency_seconds", "From reading a batch of lines to having their verdicts.",
              "histogram");
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < latency.counts.size(); ++i) {
    count += latency.counts[i];
    const auto& bounds = LatencyHistogram::bounds_seconds;
    page.sample(label("le", i < bounds.size() ? fmt::format("{}", bounds[i]) : "+Inf"), count, "_bucket");
  }
  page.sample("", latency.sum_seconds, "_sum");
  page.sample("", count, "_count");
}

}  // namespace

std::string render_metrics(const Services& services) {
  std::vector<Stats> all;
  for (const auto& filter : services.host.filters.all()) all.push_back(filter->stats());
  MetricsPage page;
  add_filters(page, all);
  add_destinations(page, services.destinations);
  add_latency(page, services.latency);
  page.single("max_memory_bytes", "The limit on all filters' arrays together.", services.options.max_memory);
  page.single("buffer_memory_bytes", "Memory in buffers and claims.", services.memory().used());
  page.single("connections", "Open connections.", services.connections);
  page.single("max_connections", "The limit on open connections.", services.options.max_connections);
  page.single("refused_connections_total", "Clients turned away by a guard or a limit.",
              services.refused_connections);
  if (services.add_metrics) services.add_metrics(page);
  return page.take();
}

}  // namespace dedupd::net
