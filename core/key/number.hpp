#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace dedupd::key {

/// Whether `text` is exactly one JSON number.
inline bool is_number(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const auto skip = [&](char a, char b) {
    if (at == end || (*at != a && *at != b)) return false;
    ++at;
    return true;
  };
  const auto skip_digits = [&] {
    const char* const start = at;
    while (at != end && is_digit(*at)) ++at;
    return at != start;
  };
  skip('-', '-');
  if (!skip('0', '0') && !skip_digits()) return false;
  if (at == end) return true;
  if (skip('.', '.') && !skip_digits()) return false;
  if (skip('e', 'E')) {
    skip('+', '-');
    if (!skip_digits()) return false;
  }
  return at == end;
}

/// The one spelling of a JSON number's exact value: its digits without outer zeros, then any exponent, so
/// 100.0 gives 1e2 and -0.50 gives -5e-1. The result lives in `number` or in `scratch`.
std::string_view canonical_number(std::string_view number, std::string& scratch);

}  // namespace dedupd::key
