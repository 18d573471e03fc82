#pragma once

#include <stop_token>

#include "config/options.hpp"
#include "engine/filter_set.hpp"
#include "kafka/progress.hpp"

namespace dedupd::kafka {

/// Works as one member of the group until it is asked to stop, riding out whatever Kafka does. Throws Failure
/// for what trying again cannot mend.
void run_member(const config::MemberOptions& options, engine::Environment& environment,
                engine::FilterSet& filters, Progress& progress, const std::stop_token& stop);

}  // namespace dedupd::kafka
