#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace dedupd {
namespace {

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned first = byte(0);
  if (first < 0x80) return first >= 0x20 && first != 0x7F ? 1 : 0;
  if (first < 0xC2 || first > 0xF4) return 0;
  const unsigned lowest = first == 0xC2 || first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  const unsigned highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string with_unit(double value, double step, const std::array<std::string_view, 5>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  return lower;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    safe +=
        length > 0 ? text.substr(0, length) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 100;
  return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates) {
  word = word.substr(0, 64);
  const auto distance = [&](std::string_view candidate) { return edit_distance(word, candidate); };
  const std::string_view nearest = std::ranges::min(candidates, {}, distance);
  return distance(nearest) <= (word.size() + 2) / 3 ? "; did you mean " + in_quotes(nearest) + "?" : "";
}

std::string format_bytes(std::uint64_t bytes) {
  return with_unit(static_cast<double>(bytes), 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

std::string format_count(double count) {
  return with_unit(count, 1000, {"", "k", "M", "G", "T"});
}

std::string format_duration(Duration duration) {
  constexpr std::array<std::pair<double, std::string_view>, 3> units{{{86400, "d"}, {3600, "h"}, {60, "m"}}};
  const double seconds = in_seconds(duration);
  for (const auto& [length, unit] : units) {
    if (seconds >= 2 * length) return fmt::format("{:.4g}{}", seconds / length, unit);
  }
  return fmt::format("{:.3g}s", seconds);
}

}  // namespace dedupd
