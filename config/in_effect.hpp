#pragma once

// Which values apply, given what was typed and what was left out.

#include <string>
#include <vector>

#include "config/sections.hpp"

namespace dedupd::config {

/// What is given, and the defaults for the rest, in the order of the table.
std::vector<Assignment> in_effect(const Section& section);

/// The top section listens if it says anything about a listener, or if no other section does.
bool top_listens(const Sections& sections);

/// Whether these are the settings of `dedupd kafka`.
bool describes_member(const Sections& sections);

/// The settings in effect, as a config file, but for secrets.
std::string show_settings(const Sections& sections);

}  // namespace dedupd::config
