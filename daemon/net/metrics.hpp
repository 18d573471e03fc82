#pragma once

#include <string>

#include "net/metrics_page.hpp"
#include "net/services.hpp"

namespace dedupd::net {

/// The page at /metrics, in the Prometheus text format.
std::string render_metrics(const Services& services);

}  // namespace dedupd::net
