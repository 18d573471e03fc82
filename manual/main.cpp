// Fills the templates in this folder from the tables of settings and commands, at build time.

#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>

#include "base/descriptor.hpp"
#include "parts.hpp"

namespace dedupd::manual {
namespace {

std::string filled(std::string text) {
  const std::map<std::string_view, std::string> parts{
      {"@VERSION@", DEDUPD_VERSION},
      {"@COMMANDS@\n", roff_commands()},
      {"@FILTER_SETTINGS@\n", roff_settings(config::Scope::filter)},
      {"@LISTENER_SETTINGS@\n", roff_settings(config::Scope::listener)},
      {"@DAEMON_SETTINGS@\n", roff_settings(config::Scope::daemon)},
      {"@KAFKA_SETTINGS@\n", roff_settings(config::Scope::kafka)},
      {"@BASH_CASES@\n", bash_cases()},
      {"@ZSH_CASES@\n", zsh_cases()}};
  for (const auto& [name, part] : parts) {
    if (const std::size_t at = text.find(name); at != std::string::npos) text.replace(at, name.size(), part);
  }
  return text;
}

std::string with_fresh_tables(const std::string& page) {
  constexpr std::string_view marker = "<!-- The rest is written by: scripts/build update-docs -->\n";
  const std::size_t at = page.find(marker);
  if (at == std::string::npos) throw std::runtime_error("the page lacks the line " + std::string(marker));
  return page.substr(0, at + marker.size()) + markdown_tables();
}

void fill(const std::string& from, const std::string& to) {
  const std::string source = read_small_file(from, 1U << 20U);
  const std::string text = from.ends_with(".md") ? with_fresh_tables(source) : filled(source);
  if (!(std::ofstream(to) << text << std::flush)) throw std::runtime_error("cannot write " + to);
}

}  // namespace
}  // namespace dedupd::manual

int main(int count, char** words) {
  try {
    if (count != 3) throw std::runtime_error("usage: fill-template TEMPLATE OUTPUT");
    dedupd::manual::fill(words[1], words[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
