#pragma once

#include "config/options.hpp"

namespace dedupd::kafka {

/// All of `dedupd kafka`: runs a member until SIGTERM or SIGINT, and serves its metrics. Throws Failure.
void serve(const config::MemberOptions& options);

}  // namespace dedupd::kafka
