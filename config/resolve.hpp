#pragma once

#include "config/options.hpp"
#include "config/sections.hpp"

namespace dedupd::config {

/// One section's values over the defaults, with its filter's settings checked against each other.
/// Throws ConfigError.
Target resolve_section(const Section& section);

/// Everything that the daemon runs on, checked as a whole. Throws ConfigError.
Options resolve(const Sections& sections);

/// The same for `dedupd kafka`.
MemberOptions resolve_member(const Sections& sections);

}  // namespace dedupd::config
