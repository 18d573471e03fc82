#pragma once

// The JSON replies, each one line.

#include <string>
#include <string_view>

#include "engine/filter_set.hpp"

namespace dedupd::protocol {

std::string stats_report(engine::Filter& filter);
std::string filters_report(const engine::FilterSet& filters);

/// What `explain` says of its argument, unless there is a fault.
Fault explain_report(engine::Filter& filter, std::string_view argument, std::string& report);

}  // namespace dedupd::protocol
