#include <fmt/format.h>

#include "parts.hpp"

namespace dedupd::manual {
namespace {

std::string code(std::string_view text) {
  return text.empty() ? "" : fmt::format("`{}`", escaped(text, {{'|', "`, `"}}));
}

std::string table(std::string_view title, config::Scope scope) {
  std::string text =
      fmt::format("\n## {}\n\n| Setting | Value | Default | Meaning |\n|---|---|---|---|\n", title);
  for (const config::Setting& setting : config::all_settings()) {
    if (setting.scope != scope) continue;
    text += fmt::format("| {} | {} | {} | {} |\n", code(setting.name), code(setting.type),
                        code(setting.default_value),
                        escaped(setting.help, {{'|', "\\|"}, {'*', "\\*"}, {'$', "\\$"}, {'<', "\\<"}}));
  }
  return text;
}

}  // namespace

std::string markdown_tables() {
  return table("Filter settings", config::Scope::filter) +
         table("Listener settings", config::Scope::listener) +
         table("Daemon settings", config::Scope::daemon) + table("Kafka settings", config::Scope::kafka);
}

}  // namespace dedupd::manual
