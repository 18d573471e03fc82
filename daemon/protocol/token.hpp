#pragma once

#include <array>
#include <string>
#include <string_view>

namespace dedupd::protocol {

/// A listener's shared secret. Only its digest is kept, so neither its bytes nor its length can leak.
class Token {
 public:
  explicit Token(std::string_view text);

  /// Takes the same time wherever `offered` differs.
  [[nodiscard]] bool matches(std::string_view offered) const;

 private:
  std::array<unsigned char, 32> digest_{};
};

/// The one line of a token file. Throws ConfigError.
std::string read_token_file(const std::string& path);

}  // namespace dedupd::protocol
