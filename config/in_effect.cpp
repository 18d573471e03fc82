#include "config/in_effect.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/machine.hpp"

namespace dedupd::config {
namespace {

/// The default of a setting in a section that does not give it; empty for none.
std::string default_in(const Section& section, const Setting& setting) {
  const std::string_view name = setting.name;
  if (name == "state_dir") return default_state_dir();
  if (name == "threads") return std::to_string(usable_cpus());
  if (name == "max_memory") return std::to_string(std::max<std::uint64_t>(usable_memory() >> 21U, 1)) + "MiB";
  if (name == "emit") return section.has("forward") ? "new" : "verdicts";
  if (name == "listen" && section.scope) return "";
  if ((name == "capacity" || name == "error_rate") && section.has("m")) return "";
  return std::string(setting.default_value);
}

}  // namespace

std::vector<Assignment> in_effect(const Section& section) {
  std::vector<Assignment> all;
  for (const Setting& setting : all_settings()) {
    if (!section.covers(setting.scope)) continue;
    std::ranges::copy_if(section.assignments, std::back_inserter(all),
                         [&](const Assignment& given) { return given.setting == &setting; });
    if (section.has(setting.name)) continue;
    if (std::string value = default_in(section, setting); !value.empty())
      all.push_back({&setting, value, "default"});
  }
  return all;
}

bool top_listens(const Sections& sections) {
  const auto is_for_listener = [](const Assignment& given) {
    return given.setting->scope == Scope::listener;
  };
  return std::ranges::any_of(sections.front().assignments, is_for_listener) ||
         std::ranges::none_of(sections,
                              [](const Section& section) { return section.scope == Scope::listener; });
}

bool describes_member(const Sections& sections) {
  return std::ranges::any_of(sections.front().assignments,
                             [](const Assignment& given) { return given.setting->scope == Scope::kafka; });
}

std::string show_settings(const Sections& sections) {
  const bool is_member = describes_member(sections);
  std::string text;
  for (const Section& section : sections) {
    if (section.scope)
      text +=
          fmt::format("\n[{}.{}]\n", section.scope == Scope::filter ? "filter" : "listener", section.name);
    for (const Assignment& given : in_effect(section)) {
      const Setting& setting = *given.setting;
      if (!section.scope && setting.scope == Scope::listener && !top_listens(sections)) continue;
      if (is_member ? !is_for_member(setting) : setting.scope == Scope::kafka) continue;
      text += fmt::format("{} = {}\n", section.scope && setting.name == "listen" ? "address" : setting.name,
                          printable(given.quoted_value()));
    }
  }
  return text;
}

}  // namespace dedupd::config
