#pragma once

#include <map>
#include <string>
#include <string_view>

#include "config/settings.hpp"

namespace dedupd::manual {

std::string roff_commands();
std::string roff_settings(config::Scope scope);

std::string markdown_tables();

/// Branches of a `case` on the subcommand, which is empty while that itself is being typed.
std::string bash_cases();
std::string zsh_cases();

inline std::string escaped(std::string_view text, const std::map<char, std::string_view>& escapes) {
  std::string result;
  for (const char& c : text) result += escapes.contains(c) ? escapes.at(c) : std::string_view(&c, 1);
  return result;
}

}  // namespace dedupd::manual
