#pragma once

// How the filters are, in words for an operator.

#include <string>

#include "engine/filter_set.hpp"

namespace dedupd::net {

/// Its settings and what it has loaded, or else its damage.
void log_filter(engine::Filter& filter);

/// One line, for `systemctl status`.
std::string describe_status(const engine::FilterSet& filters);

}  // namespace dedupd::net
