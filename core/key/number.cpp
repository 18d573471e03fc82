#include "key/number.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace dedupd::key {
namespace {

/// `digits` plus `change`, for a number of any length that is larger than the change.
std::string add_to_decimal(std::string_view digits, std::int64_t change) {
  std::string sum = "0" + std::string(digits);
  for (auto digit = sum.rbegin(); change != 0; ++digit) {
    change += *digit - '0';
    const std::int64_t last = (change % 10 + 10) % 10;
    *digit = static_cast<char>('0' + last);
    change = (change - last) / 10;
  }
  return sum.substr(sum.find_first_not_of('0'));
}

/// Writes the exponent `written` plus `shift`, unless that is 0.
char* write_exponent(char* out, std::string_view written, std::int64_t shift) {
  const bool negative = written.starts_with('-');
  while (!written.empty() && (written.front() == '0' || !is_digit(written.front()))) written.remove_prefix(1);
  if (written.size() > 18) {
    const std::string sum = (negative ? "e-" : "e") + add_to_decimal(written, negative ? -shift : shift);
    return std::ranges::copy(sum, out).out;
  }
  std::int64_t exponent = 0;
  for (const char digit : written) exponent = exponent * 10 + (digit - '0');
  exponent = (negative ? -exponent : exponent) + shift;
  if (exponent == 0) return out;
  *out++ = 'e';
  return std::to_chars(out, out + 20, exponent).ptr;
}

}  // namespace

std::string_view canonical_number(std::string_view number, std::string& scratch) {
  const std::size_t sign = number.starts_with('-') ? 1 : 0;
  std::size_t at = sign;
  while (at < number.size() && is_digit(number[at])) ++at;
  if (at == number.size() && number.back() != '0') return number;

  if (scratch.size() < number.size() + 32) scratch.resize(number.size() + 32);
  char* const start = scratch.data();
  start[0] = '-';
  char* const digits = start + sign;
  char* out = digits;
  std::int64_t shift = 0;
  bool in_fraction = false;
  for (at = sign; at < number.size() && (number[at] | 0x20) != 'e'; ++at) {
    if (number[at] == '.') {
      in_fraction = true;
      continue;
    }
    shift -= in_fraction ? 1 : 0;
    if (out != digits || number[at] != '0') *out++ = number[at];
  }
  if (out == digits) return "0";
  for (; out[-1] == '0'; --out) ++shift;
  return {start, write_exponent(out, number.substr(std::min(at + 1, number.size())), shift)};
}

}  // namespace dedupd::key
