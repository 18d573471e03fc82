#include "cli/arguments.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::cli {
namespace {

namespace po = boost::program_options;

po::options_description describe_flags(const Command& command) {
  po::options_description flags;
  flags.add_options()("help,h", "");
  for (const Option& option : command.options) {
    flags.add_options()(std::string(option.name).c_str(), new po::untyped_value(option.value.empty()));
  }
  for (const config::Setting* setting : command.settings) {
    const std::string name = setting->flag() + (setting->name.size() == 1 ? "," + setting->flag() : "");
    po::typed_value<std::string>* value = po::value<std::string>();
    flags.add_options()(name.c_str(), setting->type == "BOOL" ? value->implicit_value("true") : value);
  }
  return flags;
}

/// So that `ask check -5` is about the number.
std::vector<po::option> take_negative_number(std::vector<std::string>& words) {
  if (words.front().size() < 2 || words.front()[0] != '-' || !is_digit(words.front()[1])) return {};
  std::vector<po::option> taken{{"", {words.front()}}};
  taken.front().original_tokens = {words.front()};
  words.erase(words.begin());
  return taken;
}

std::vector<po::option> read_flags(const Command& command, const std::vector<std::string>& words) {
  const po::options_description flags = describe_flags(command);
  try {
    return po::command_line_parser(words)
        .options(flags)
        .style(po::command_line_style::unix_style & ~po::command_line_style::allow_guessing)
        .extra_style_parser(take_negative_number)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known;
    for (const auto& flag : flags.options()) known.push_back("--" + flag->long_name());
    const std::string given = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw UsageError(std::string(command.name) + " has no flag " + in_quotes(given) +
                     did_you_mean(given, {known.begin(), known.end()}));
  } catch (const po::error& error) {
    throw UsageError(printable(error.what()));
  }
}

}  // namespace

std::string spelled(const config::Setting& setting) {
  return (setting.name.size() == 1 ? "-" : "--") + setting.flag();
}

Arguments parse_arguments(const Command& command, std::vector<std::string> words) {
  for (std::string& word : words) {  // --error_rate, as the file has it
    if (word == "--") break;
    if (word.starts_with("--")) std::replace(word.begin(), std::ranges::find(word, '='), '_', '-');
  }
  Arguments arguments;
  for (const po::option& flag : read_flags(command, words)) {
    const auto setting = std::ranges::find(command.settings, flag.string_key, &config::Setting::flag);
    const std::string value = flag.value.empty() ? "true" : flag.value.front();
    if (flag.string_key.empty()) {
      arguments.operands.push_back(value);
    } else if (setting == command.settings.end()) {
      // An unset shell variable must not quietly turn --output or --connect off.
      if (value.empty()) throw UsageError("--" + flag.string_key + " needs a value");
      if (!arguments.options.emplace(flag.string_key, value).second)
        throw UsageError("--" + flag.string_key + " is given twice");
    } else if (!(*setting)->repeats &&
               std::ranges::count(arguments.settings, *setting, &config::Assignment::setting) > 0) {
      throw UsageError(spelled(**setting) + " is given twice" +
                       ((*setting)->type == "PATHS" ? "; list the paths with commas" : ""));
    } else {
      arguments.settings.push_back({*setting, std::string(trim(value)), spelled(**setting)});
    }
  }
  const bool takes_many = command.operands.find("...") != std::string_view::npos;
  const std::size_t least = command.operands.empty() || command.operands.starts_with('[') ? 0 : 1;
  if (!arguments.has("help") &&
      (arguments.operands.size() < least || (arguments.operands.size() > least && !takes_many))) {
    throw UsageError("usage: dedupd " + std::string(command.name) + " [FLAGS] " +
                     std::string(command.operands));
  }
  return arguments;
}

}  // namespace dedupd::cli
