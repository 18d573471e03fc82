#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/fault.hpp"

namespace simdjson::internal {
class dom_parser_implementation;
}

namespace dedupd::key {

/// Points at the offset where a token starts. The tokens of a text are consecutive.
using Token = const std::uint32_t*;

/// simdjson's first stage: it finds where each bracket, comma, colon, string and bare word starts, and
/// checks UTF-8 and that strings are closed and hold no control character.
///
/// Its later stages do not fit: DOM rejects big integers and lone surrogates, which are legal keys, and
/// On-Demand checks neither what it skips nor raw numbers.
class TokenIndex {
 public:
  TokenIndex();
  ~TokenIndex();

  /// `text` needs no padding, and must not be blank.
  Fault build(std::string_view text);

  /// After a build without fault. The last token is followed by one at the end of the text.
  [[nodiscard]] Token first() const;

  /// Gives back the memory that an unusually long text took.
  void shrink();

 private:
  std::unique_ptr<simdjson::internal::dom_parser_implementation> stage_;
};

}  // namespace dedupd::key
