#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/sections.hpp"

namespace dedupd::cli {

/// A flag that is no setting.
struct Option {
  std::string_view name;
  std::string_view value;  ///< A placeholder; empty for a switch.
  std::string_view help;
};

struct Arguments {
  std::vector<config::Assignment> settings;
  std::map<std::string, std::string, std::less<>> options;
  std::vector<std::string> operands;

  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
  /// Empty if it was not given.
  [[nodiscard]] std::string value(std::string_view option) const {
    return has(option) ? options.find(option)->second : "";
  }
};

/// A subcommand. Parsing, --help, the man page and shell completion all come from this.
struct Command {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::string_view description;
  std::vector<Option> options;
  std::vector<const config::Setting*> settings;
  int (*run)(const Arguments& arguments);  ///< Returns the exit code, or throws Failure.
};

Command serve_command();
Command pipe_command();
Command kafka_command();
Command ask_command();
Command plan_command();
Command check_config_command();
Command reset_command();

std::vector<Command> all_commands();

/// The settings with these space-separated names, or all of the daemon's for "*".
std::vector<const config::Setting*> settings_named(std::string_view names);

/// The whole program. Returns its exit code.
int run(const std::vector<std::string>& words);

}  // namespace dedupd::cli
