#include <fmt/format.h>

#include "cli/help.hpp"
#include "parts.hpp"

namespace dedupd::manual {
namespace {

std::string zsh_text(std::string_view text) {
  return escaped(text, {{'\'', "'\\''"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
}

std::string zsh_action(std::string_view value) {
  if (value.find("FILE") != std::string_view::npos) return "_files";
  if (value == "FOLDER") return "_files -/";
  if (value.find('|') != std::string_view::npos) return fmt::format("({})", escaped(value, {{'|', " "}}));
  return " ";
}

std::string zsh_flag(const cli::FlagHelp& flag) {
  const std::string first_sentence = zsh_text(flag.text.substr(0, flag.text.find(". ")));
  if (flag.value.empty() || flag.value == "BOOL") return fmt::format("'{}[{}]'", flag.flag, first_sentence);
  return fmt::format("'*{}{}[{}]:{}:{}'", flag.flag, flag.flag.starts_with("--") ? "=" : "+", first_sentence,
                     flag.value, zsh_action(flag.value));
}

}  // namespace

std::string bash_cases() {
  std::string names;
  std::string text;
  for (const cli::Command& command : cli::all_commands()) {
    names += fmt::format("{}|", command.name);
    text += fmt::format("  {})\n    operands='{}'\n", command.name, command.operands);
    for (const cli::FlagHelp& flag : cli::flags_of(command)) {
      text += fmt::format("    flags[{}]='{}'\n", flag.flag, flag.value == "BOOL" ? "" : flag.value);
    }
    text += "    ;;\n";
  }
  return text + fmt::format("  '') operands='{}help' flags[--version]='' ;;\n", names);
}

std::string zsh_cases() {
  std::string summaries;
  std::string text;
  for (const cli::Command& command : cli::all_commands()) {
    summaries += fmt::format(" \\\n    '{}[{}]'", command.name, zsh_text(command.summary));
    text += fmt::format("{})\n  _arguments --help", command.name);
    for (const cli::FlagHelp& flag : cli::flags_of(command)) text += " \\\n    " + zsh_flag(flag);
    if (!command.operands.empty()) {
      text += fmt::format(" \\\n    '*:{}:{}'", command.operands, zsh_action(command.operands));
    }
    text += "\n  ;;\n";
  }
  return text + fmt::format("'')\n  _values command{}\n  ;;\n", summaries);
}

}  // namespace dedupd::manual
