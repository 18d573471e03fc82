#include "config/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::config {
namespace {

using Units = std::map<std::string, double, std::less<>>;

/// Takes a number and its unit from the front of `rest`. NaN if either is not there.
double take_quantity(std::string_view& rest, const Units& units) {
  double number = NAN;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  rest = trim(rest.substr(static_cast<std::size_t>(end - rest.data())));
  const std::string_view name = rest.substr(0, rest.find_first_of("0123456789 "));
  const auto unit = units.find(lower_case(name));
  rest = trim(rest.substr(name.size()));
  return error == std::errc() && unit != units.end() ? number * unit->second : NAN;
}

}  // namespace

std::uint64_t parse_amount(std::string_view text, std::uint64_t least, std::uint64_t most) {
  static const Units units{{"", 1},         {"k", 1e3},      {"m", 1e6},     {"g", 1e9},   {"t", 1e12},
                           {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"tb", 1e12}, {"kib", 0x1p10},
                           {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  if (text.ends_with(".000"))
    throw ConfigError("a dot is a decimal point here; write thousands as 1000 or 1_000");
  std::string digits(text);
  std::erase(digits, '_');
  std::string_view rest = digits;
  const double amount = take_quantity(rest, units);
  const double whole = std::round(amount);
  const bool is_whole = amount >= 1024 || std::abs(amount - whole) < 1e-9;
  if (rest.empty() && is_whole && whole >= static_cast<double>(least) && whole <= static_cast<double>(most)) {
    return static_cast<std::uint64_t>(whole);
  }
  throw ConfigError(fmt::format(
      "expected a whole number from {} to {}, which may be written like 1e7, 10M or 4GiB", least, most));
}

double parse_rate(std::string_view text) {
  const double rate = take_quantity(text, {{"", 1}, {"%", 0.01}});
  // Below that, collisions of whole fingerprints would start to count.
  if (text.empty() && rate >= 1e-24 && rate < 1) return rate;
  throw ConfigError("expected a rate from 1e-24 up to, but not including, 1; such as 1e-9 or 0.001");
}

Duration parse_duration(std::string_view text) {
  static const Units units{
      {"ms", 1e-3}, {"s", 1},       {"sec", 1},      {"second", 1}, {"seconds", 1},   {"m", 60},
      {"min", 60},  {"minute", 60}, {"minutes", 60}, {"h", 3600},   {"hour", 3600},   {"hours", 3600},
      {"d", 86400}, {"day", 86400}, {"days", 86400}, {"w", 604800}, {"week", 604800}, {"weeks", 604800}};
  if (text.ends_with('M')) throw ConfigError("M could be minutes or months; write m, or a number of days");
  double seconds = 0;
  while (!text.empty() && !std::isnan(seconds)) {
    const double part = take_quantity(text, units);
    seconds += part >= 0 ? part : NAN;
  }
  if (seconds >= 1e-3 && seconds <= 3650.0 * 86400) return Duration(std::llround(seconds * 1e9));
  throw ConfigError("expected a time with its unit, from 1ms to 3650d; such as 90s, 15m, 24h or 7d");
}

bool parse_switch(std::string_view text) {
  return parse_choice(text, "true|false|yes|no|on|off|1|0") % 2 == 0;
}

std::size_t parse_choice(std::string_view text, std::string_view choices) {
  const std::vector<std::string_view> names = split(choices, "|");
  const auto found = std::ranges::find(names, lower_case(text));
  if (found == names.end()) throw ConfigError(fmt::format("expected one of: {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

std::string parse_name(std::string_view text) {
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; };
  if (text.empty() || text.size() > 64 || text.front() == '-' || !std::ranges::all_of(text, is_allowed)) {
    throw ConfigError("a name has up to 64 letters, digits, _ and -");
  }
  return lower_case(text);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

}  // namespace dedupd::config
