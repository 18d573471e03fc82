#include "key/escapes.hpp"

#include <array>
#include <cstdint>

namespace dedupd::key {
namespace {

constexpr auto simple_escapes = [] {
  constexpr std::string_view letters = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  std::array<char, 256> table{};
  for (std::size_t i = 0; i < letters.size(); ++i)
    table[static_cast<unsigned char>(letters[i])] = meanings[i];
  return table;
}();

constexpr std::uint32_t not_hex = 0x10000;

constexpr auto hex_values = [] {
  std::array<std::uint32_t, 256> table{};
  table.fill(not_hex);
  for (std::uint32_t i = 0; i < 10; ++i) table['0' + i] = i;
  for (std::uint32_t i = 0; i < 6; ++i) table['a' + i] = table['A' + i] = 10 + i;
  return table;
}();

char simple_escape(char letter) {
  return simple_escapes[static_cast<unsigned char>(letter)];
}

/// The value of a \uXXXX at `at`, or `not_hex` and above.
std::uint32_t code_unit(std::string_view text, std::size_t at) {
  if (at + 6 > text.size() || text[at] != '\\' || text[at + 1] != 'u') return not_hex;
  const auto digit = [&](std::size_t i) { return hex_values[static_cast<unsigned char>(text[at + i])]; };
  return digit(2) << 12U | digit(3) << 8U | digit(4) << 4U | digit(5);
}

/// Escapes come in clusters, where a call to memchr costs more than it saves.
std::size_t next_backslash(std::string_view text, std::size_t at) {
  for (const std::size_t near = std::min(at + 8, text.size()); at < near; ++at) {
    if (text[at] == '\\') return at;
  }
  return text.find('\\', at);
}

char* write_utf8(char* out, std::uint32_t code) {
  const unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> lead{0, 0xC0, 0xE0, 0xF0};
  *out++ = static_cast<char>(lead[following] | code >> (6 * following));
  for (unsigned i = following; i > 0; --i)
    *out++ = static_cast<char>(0x80U | (code >> (6 * (i - 1)) & 0x3FU));
  return out;
}

}  // namespace

bool escapes_are_valid(std::string_view text) {
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = next_backslash(text, at)) {
    if (at + 1 < text.size() && simple_escape(text[at + 1]) != 0) {
      at += 2;
    } else if (code_unit(text, at) < not_hex) {
      at += 6;
    } else {
      return false;
    }
  }
  return true;
}

std::string_view unescape(std::string_view raw, std::string& scratch) {
  std::size_t at = raw.find('\\');
  if (at == std::string_view::npos) return raw;
  if (scratch.size() < raw.size()) scratch.resize(raw.size());
  char* out = scratch.data();
  std::size_t copied = 0;
  for (; at != std::string_view::npos; at = next_backslash(raw, copied)) {
    out += raw.copy(out, at - copied, copied);
    if (raw[at + 1] != 'u') {
      *out++ = simple_escape(raw[at + 1]);
      copied = at + 2;
      continue;
    }
    std::uint32_t code = code_unit(raw, at);
    copied = at + 6;
    if (code >> 10U == 0xD800U >> 10U && code_unit(raw, copied) >> 10U == 0xDC00U >> 10U) {
      code = 0x10000 + ((code & 0x3FFU) << 10U | (code_unit(raw, copied) & 0x3FFU));
      copied += 6;
    }
    out = write_utf8(out, code);
  }
  return {scratch.data(), out + raw.copy(out, raw.size() - copied, copied)};
}

}  // namespace dedupd::key
