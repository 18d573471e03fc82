#pragma once

#include <string>

#include "net/metrics_page.hpp"
#include "net/services.hpp"

namespace dedupd::net {

/// The page at /metrics, in the Prometheus text format.
std::string render_metrics(const Services& services);

/// A line for each filter that is full or whose storage is failing; empty if there is none.
std::string describe_trouble(const engine::FilterSet& filters);

}  // namespace dedupd::net
