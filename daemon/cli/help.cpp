#include "cli/help.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/arguments.hpp"
#include "config/values.hpp"

namespace dedupd::cli {
namespace {

std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t width = 80;
  std::string lines;
  std::string line;
  for (const std::string_view word : config::split(text, " ")) {
    if (!line.empty() && line.size() + 1 + word.size() > width) lines += std::exchange(line, "") + "\n";
    line += (line.empty() ? std::string(indent, ' ') : " ") + std::string(word);
  }
  return lines + line + "\n";
}

}  // namespace

std::string explain(const config::Setting& setting) {
  return std::string(setting.help) +
         (setting.default_value.empty() ? "" : fmt::format(" Default: {}.", setting.default_value));
}

std::vector<FlagHelp> flags_of(const Command& command) {
  std::vector<FlagHelp> flags;
  for (const Option& option : command.options) {
    flags.push_back({"--" + std::string(option.name), std::string(option.value), std::string(option.help)});
  }
  for (const config::Setting* setting : command.settings)
    flags.push_back({spelled(*setting), std::string(setting->type), explain(*setting)});
  return flags;
}

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "dedupd tells first occurrences from repeats in newline-delimited JSON.\n\nUsage: dedupd COMMAND "
      "[FLAGS]\n\n";
  for (const Command& command : commands) text += fmt::format("  {:<14}{}\n", command.name, command.summary);
  return text + "\nSee dedupd COMMAND --help, or dedupd --version.\n";
}

std::string help_for(const Command& command) {
  std::string text = fmt::format("Usage: dedupd {} [FLAGS] {}\n\n{}\n", command.name, command.operands,
                                 wrapped(command.description, 0));
  for (const FlagHelp& flag : flags_of(command))
    text += fmt::format("  {} {}\n{}", flag.flag, flag.value, wrapped(flag.text, 6));
  return text;
}

}  // namespace dedupd::cli
