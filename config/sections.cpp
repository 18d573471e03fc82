#include "config/sections.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "config/values.hpp"

namespace dedupd::config {
namespace {

namespace po = boost::program_options;

// Program_options cuts a value at any '#', so one that is no comment travels as this.
constexpr char hidden_hash = '\1';

/// A comment starts at a '#' or ';' that begins a word outside quotes.
std::string_view without_comment(std::string_view line) {
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool starts_word = i == 0 || is_space(line[i - 1]) || line[i - 1] == '=';
    if (quote != 0) {
      quote = c == quote ? '\0' : quote;
    } else if (c == '"' || (c == '\'' && starts_word)) {
      quote = c;
    } else if ((c == '#' || c == ';') && starts_word) {
      return line.substr(0, i);
    }
  }
  return line;
}

std::string_view unquoted(std::string_view value, std::string_view quotes) {
  const bool is_quoted = value.size() >= 2 && quotes.find(value.front()) != std::string_view::npos &&
                         value.find(value.front(), 1) == value.size() - 1;
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

/// In a path, double quotes mean one name exactly.
std::string_view quotes_for(const Setting& setting) {
  return setting.type == "PATHS" ? "'" : "\"'";
}

bool looks_like_quoted_paths(const Setting& setting, std::string_view value) {
  return setting.type == "PATHS" && unquoted(value, "\"") != value &&
         value.find_first_of(",?") != std::string_view::npos;
}

std::string clean_value(const Setting& setting, std::string_view value) {
  if (looks_like_quoted_paths(setting, value)) {
    throw ConfigError(
        std::string(setting.name) +
        ": double quotes make this the name of one field; leave them out to list paths, or write '" +
        printable(value) + "' if that is the name");
  }
  return std::string(unquoted(value, quotes_for(setting)));
}

Section parse_heading(std::string_view line) {
  const std::string_view inner = trim(line.substr(1, line.size() - 2));
  const std::size_t end = std::min(inner.find_first_of(". \t"), inner.size());
  const std::string kind = lower_case(inner.substr(0, end));
  std::string_view name = trim(inner.substr(end));
  if (name.starts_with('.')) name = trim(name.substr(1));
  if (!line.ends_with(']') || (kind != "filter" && kind != "listener") || name.empty()) {
    throw ConfigError("a section is [filter.NAME] or [listener.NAME], not " + in_quotes(line));
  }
  Section section{
      kind == "filter" ? Scope::filter : Scope::listener, parse_name(unquoted(name, "\"'")), {}, {}};
  if (section.name == (kind == "filter" ? "default" : top_listener)) {
    throw ConfigError("the " + kind + " '" + section.name + "' is described above the first section");
  }
  return section;
}

const Setting& setting_for(std::string name, const Section& section) {
  std::ranges::replace(name, '-', '_');
  const Setting* setting = find_setting(name == "address" ? "listen" : name);
  if (setting == nullptr) {
    std::vector<std::string_view> names;
    if (section.scope == Scope::listener) names.emplace_back("address");
    for (const Setting& known : all_settings()) names.push_back(known.name);
    throw ConfigError("there is no setting " + in_quotes(name) + did_you_mean(name, names));
  }
  if (!section.covers(setting->scope)) {
    constexpr std::array<const char*, 4> homes{" or in a [filter.NAME] section",
                                               " or in a [listener.NAME] section", "", ""};
    throw ConfigError(name + " belongs above the first section" +
                      homes.at(static_cast<std::size_t>(setting->scope)));
  }
  if (!setting->repeats && section.has(setting->name)) throw ConfigError(name + " is set twice");
  return *setting;
}

Assignment parse_assignment(std::string line, const Section& section) {
  std::ranges::replace(line, '#', hidden_hash);
  std::istringstream stream(line);
  try {
    const po::options_description any;
    po::option option = po::parse_config_file(stream, any, true).options.at(0);
    std::string& value = option.value.at(0);
    std::ranges::replace(value, hidden_hash, '#');
    const std::string name = lower_case(option.string_key);
    if (constexpr std::string_view prefix = "rdkafka."; name.starts_with(prefix)) {
      const Setting& property = setting_for("rdkafka", section);
      return {&property, name.substr(prefix.size()) + "=" + clean_value(property, value), {}};
    }
    const Setting& setting = setting_for(name, section);
    return {&setting, clean_value(setting, value), {}};
  } catch (const std::logic_error&) {
    throw ConfigError("expected NAME = VALUE");
  }
}

void parse_line(std::string_view line, const std::string& origin, Sections& sections) {
  line = without_byte_order_mark(line);
  line = trim(without_comment(line));
  if (line.empty()) return;
  if (line.find("\xC2\xA0") != std::string_view::npos ||
      line.find("\xE2\x80\x9C") != std::string_view::npos) {
    throw ConfigError("this line has a no-break space or curly quotes; type it again with plain ones");
  }
  if (line.front() != '[') {
    sections.back().assignments.push_back(parse_assignment(std::string(line), sections.back()));
    sections.back().assignments.back().origin = origin;
    return;
  }
  Section section = parse_heading(line);
  const auto is_same = [&](const Section& other) {
    return other.scope == section.scope && other.name == section.name;
  };
  if (std::ranges::any_of(sections, is_same)) throw ConfigError(printable(line) + " appears twice");
  section.origin = origin;
  sections.push_back(std::move(section));
}

/// Settings that say the same thing another way, so that a flag for one beats the other in the file.
bool are_rivals(std::string_view a, std::string_view b) {
  const auto is_classic = [](std::string_view name) { return name == "m" || name == "k"; };
  const auto is_blocked = [](std::string_view name) { return name == "capacity" || name == "error_rate"; };
  const auto is_key = [](std::string_view name) { return name == "key" || name == "ignore"; };
  return (a == b && a != "rdkafka") || (is_classic(a) && is_blocked(b)) || (is_blocked(a) && is_classic(b)) ||
         (is_key(a) && is_key(b));
}

}  // namespace

std::string Assignment::shown_value() const {
  const std::size_t equals = value.find('=');
  if (!setting->is_secret()) return value;
  return equals == std::string::npos ? "..." : value.substr(0, equals) + "=...";
}

std::string Assignment::quoted_value() const {
  std::string shown = shown_value();
  for (const std::string quote : {"", "'", "\""}) {
    std::string quoted = quote + shown + quote;
    if (unquoted(trim(without_comment(quoted)), quotes_for(*setting)) == shown &&
        !looks_like_quoted_paths(*setting, quoted)) {
      return quoted;
    }
  }
  return shown;
}

bool Section::has(std::string_view setting) const {
  return std::ranges::any_of(assignments,
                             [&](const Assignment& given) { return given.setting->name == setting; });
}

Sections parse_config(std::string_view text, const std::string& path) {
  if (starts_as_utf16(text) || text.find('\0') != std::string_view::npos) {
    throw ConfigError(printable(path) + ": " + std::string(describe(Fault::utf16).sentence));
  }
  Sections sections{{std::nullopt, "default", printable(path), {}}};
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string origin = printable(path) + ":" + std::to_string(number);
    try {
      parse_line(text.substr(0, end), origin, sections);
    } catch (const ConfigError& error) {
      throw ConfigError(origin + ": " + error.what());
    }
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return sections;
}

Sections gather_settings(const std::string& path, const std::vector<Assignment>& flags) {
  std::string text;
  try {
    if (!path.empty()) text = read_small_file(path, 1U << 20U);
  } catch (const IoError& error) {
    throw ConfigError(error.what());
  }
  Sections sections = parse_config(text, path);
  std::vector<Assignment>& top = sections.front().assignments;
  std::erase_if(top, [&](const Assignment& given) {
    return std::ranges::any_of(
        flags, [&](const Assignment& flag) { return are_rivals(flag.setting->name, given.setting->name); });
  });
  top.insert(top.end(), flags.begin(), flags.end());
  return sections;
}

}  // namespace dedupd::config
