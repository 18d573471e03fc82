#include "cli/command.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/help.hpp"
#include "cli/terminal.hpp"
#include "config/values.hpp"

namespace dedupd::cli {
namespace {

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  if (name.starts_with('-'))
    throw UsageError("flags come after a command, as in: dedupd serve " + printable(name) + " ...");
  std::vector<std::string_view> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  throw UsageError("there is no command " + in_quotes(name) + did_you_mean(name, names));
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    std::fputs(overview(commands).c_str(), stderr);
    return EX_USAGE;
  }
  if (words[0] == "--version" || words[0] == "-V") {
    print("dedupd " DEDUPD_VERSION "\n");
  } else if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(words.size() > 1 ? help_for(find_command(commands, words[1])) : overview(commands));
  } else {
    const Command& command = find_command(commands, words[0]);
    const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) return command.run(arguments);
    print(help_for(command));
  }
  return EX_OK;
}

}  // namespace

std::vector<Command> all_commands() {
  return {serve_command(), pipe_command(),         kafka_command(), ask_command(),
          plan_command(),  check_config_command(), reset_command()};
}

std::vector<const config::Setting*> settings_named(std::string_view names) {
  const std::vector<std::string_view> wanted = config::split(names, " ");
  std::vector<const config::Setting*> settings;
  for (const config::Setting& setting : config::all_settings()) {
    if ((names == "*" && setting.scope != config::Scope::kafka) ||
        std::ranges::count(wanted, setting.name) > 0)
      settings.push_back(&setting);
  }
  return settings;
}

int run(const std::vector<std::string>& words) {
  // Each of these shows as a failed write instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  log_as_tool();
  try {
    return dispatch(words);
  } catch (const Failure& failure) {
    spdlog::error("{}", failure.what());
    return failure.exit_code();
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return EX_SOFTWARE;
  }
}

}  // namespace dedupd::cli
