#include <fmt/format.h>

#include "cli/help.hpp"
#include "parts.hpp"

namespace dedupd::manual {
namespace {

/// So that flags and paths can be copied from the page as they are shown.
std::string roff(std::string_view text) {
  return escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'"', "\\(dq"}, {'~', "\\(ti"}});
}

std::string entry(std::string_view name, std::string_view value, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n\\&{}\n", roff(name), roff(value), roff(text));
}

}  // namespace

std::string roff_commands() {
  std::string text;
  for (const cli::Command& command : cli::all_commands()) {
    text += fmt::format(".SS dedupd {} [FLAGS] {}\n\\&{}\n", roff(command.name), roff(command.operands),
                        roff(command.description));
    std::vector<cli::FlagHelp> flags = cli::flags_of(command);
    const bool takes_all_settings = command.settings.size() == config::all_settings().size();
    if (takes_all_settings) {
      text += "Every setting in\n.BR dedupd.conf (5)\nis a flag of this command.\n";
      flags.resize(command.options.size());
    }
    for (const cli::FlagHelp& flag : flags) text += entry(flag.flag, flag.value, flag.text);
  }
  return text;
}

std::string roff_settings(config::Scope scope) {
  std::string text;
  for (const config::Setting& setting : config::all_settings()) {
    if (setting.scope != scope) continue;
    text += entry(fmt::format("{} =", setting.name), setting.type, cli::explain(setting));
  }
  return text;
}

}  // namespace dedupd::manual
