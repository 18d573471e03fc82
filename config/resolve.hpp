#pragma once

#include <string>

#include "config/options.hpp"
#include "config/sections.hpp"

namespace dedupd::config {

/// One section's values over the defaults, with its filter's settings checked against each other.
/// Throws ConfigError.
Target resolve_section(const Section& section);

/// Throws ConfigError if what a listener or `pipe` emits does not fit its input or its filter.
void check_emit(const ListenerOptions& listener, const engine::FilterOptions& filter);

/// Throws ConfigError unless the filters, at their expected sizes, fit in `max_memory` together.
void check_memory(const std::vector<engine::FilterOptions>& filters, std::uint64_t max_memory);

/// Everything that the daemon runs on, checked as a whole. Throws ConfigError.
Options resolve(const Sections& sections);

/// The same for `dedupd kafka`.
MemberOptions resolve_member(const Sections& sections);

/// Whether these are the settings of `dedupd kafka`.
bool describes_member(const Sections& sections);

/// The settings in effect, as a config file, but for secrets.
std::string show_settings(const Sections& sections);

}  // namespace dedupd::config
