#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace dedupd {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

/// Whitespace as JSON defines it.
constexpr bool is_space(char c) {
  return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool starts_as_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

constexpr bool starts_as_array_of_objects(std::string_view text) {
  return text.starts_with('[') && trim(text.substr(1)).starts_with('{');
}

std::string lower_case(std::string_view text);

/// Someone else's text, made safe for a reply, log or terminal: control characters and bytes that are
/// not UTF-8 are spelled out.
std::string printable(std::string_view text);

/// `printable`, cut to a readable length, in single quotes.
std::string in_quotes(std::string_view text);

/// "; did you mean 'X'?" for the candidate that is fewest edits away from `word`; empty if none is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates);

std::string format_bytes(std::uint64_t bytes);
std::string format_count(double count);
std::string format_duration(Duration duration);

}  // namespace dedupd
