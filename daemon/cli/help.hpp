#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace dedupd::cli {

struct FlagHelp {
  std::string flag;
  std::string value;
  std::string text;
};

/// A setting's help, ending in its default.
std::string explain(const config::Setting& setting);

std::vector<FlagHelp> flags_of(const Command& command);

std::string overview(const std::vector<Command>& commands);
std::string help_for(const Command& command);

}  // namespace dedupd::cli
