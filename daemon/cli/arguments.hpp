#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace dedupd::cli {

/// Throws UsageError.
Arguments parse_arguments(const Command& command, std::vector<std::string> words);

/// A setting's flag with its dashes: --error-rate, -m.
std::string spelled(const config::Setting& setting);

}  // namespace dedupd::cli
