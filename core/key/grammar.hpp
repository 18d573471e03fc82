#pragma once

#include <cstdint>
#include <string_view>

#include "base/fault.hpp"
#include "base/text.hpp"
#include "key/number.hpp"
#include "key/token_index.hpp"

namespace dedupd::key {

inline constexpr unsigned deepest_nesting = 1024;

inline bool is_literal(std::string_view word) {
  return word == "true" || word == "false" || word == "null";
}

/// The grammar of RFC 8259 over the tokens of one line. Each step takes the token where a value starts
/// and returns the one after it, or null with `fault()` set. `depth` counts the containers around it.
class Grammar {
 public:
  /// Token offsets count from `text`; the line ends at offset `end`, and tokens may go on past it.
  Grammar(const char* text, std::uint32_t end) : text_(text), end_(end) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] bool at_end(Token token) const { return *token >= end_; }
  [[nodiscard]] char peek(Token token) const { return at_end(token) ? '\0' : text_[*token]; }

  /// A string with its quotes, or a bare word: all up to the next token, less whitespace.
  [[nodiscard]] std::string_view spelling(Token token) const {
    const char* const start = text_ + *token;
    const char* end = text_ + std::min(token[1], end_);
    while (is_space(end[-1])) --end;
    return {start, end};
  }

  /// Calls `member(name token, value token)`, which returns as a step does.
  template <class Member>
  Token object(Token token, unsigned depth, Member member) {
    return container(token, depth, '}', [&](Token name) -> Token {
      if (peek(name) != '"') return fail(name, Fault::expected_name);
      if (peek(name + 1) != ':') return fail(name + 1, Fault::expected_colon);
      return member(name, name + 2);
    });
  }

  /// Calls `element(index, token)`, which returns as a step does.
  template <class Element>
  Token array(Token token, unsigned depth, Element element) {
    std::uint64_t index = 0;
    return container(token, depth, ']', [&](Token value) { return element(index++, value); });
  }

  /// A number, true, false or null.
  Token bare_word(Token token) {
    const char first = peek(token);
    if (is_digit(first) || first == '-')
      return is_number(spelling(token)) ? token + 1 : fail(token, Fault::bad_number);
    return !at_end(token) && is_literal(spelling(token)) ? token + 1 : fail(token, Fault::expected_value);
  }

  /// Checks any value, and takes nothing from it.
  [[gnu::always_inline]] Token skip(Token token, unsigned depth) {
    const char first = peek(token);
    if (first == '"') return token + 1;
    return first == '{' || first == '[' ? skip_container(token, depth) : bare_word(token);
  }

 private:
  template <class Item>
  Token container(Token token, unsigned depth, char closer, Item item) {
    if (depth >= deepest_nesting) return fail(token, Fault::too_deep);
    if (peek(token + 1) == closer) return token + 2;
    do {
      token = item(token + 1);
      if (token == nullptr) return nullptr;
    } while (peek(token) == ',');
    return peek(token) == closer ? token + 1 : fail(token, Fault::expected_comma);
  }

  Token skip_container(Token token, unsigned depth) {
    const auto skip_inner = [&](auto, Token value) { return skip(value, depth + 1); };
    return peek(token) == '{' ? object(token, depth, skip_inner) : array(token, depth, skip_inner);
  }

  [[gnu::cold]] Token fail(Token token, Fault fault) {
    fault_ = at_end(token) ? Fault::cut_off : fault;
    return nullptr;
  }

  const char* text_;
  std::uint32_t end_;
  Fault fault_ = Fault::none;
};

}  // namespace dedupd::key
