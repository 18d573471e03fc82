#include "protocol/token.hpp"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::protocol {

Token::Token(std::string_view text) {
  if (SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest_.data()) == nullptr) {
    throw ConfigError("OpenSSL cannot compute SHA-256");
  }
}

bool Token::matches(std::string_view offered) const {
  return CRYPTO_memcmp(Token(offered).digest_.data(), digest_.data(), digest_.size()) == 0;
}

std::string read_token_file(const std::string& path) {
  std::string text;
  try {
    text = read_small_file(path, 4096);
  } catch (const IoError& error) {
    throw ConfigError(std::string("token_file: ") + error.what());
  }
  const std::string_view token = trim(without_byte_order_mark(text));
  if (token.empty() || std::ranges::any_of(token, [](char c) { return c < ' ' || c > '~'; })) {
    throw ConfigError("token_file: " + printable(path) +
                      (token.empty() ? " is empty" : " must hold the token alone, as one line of ASCII") +
                      "; make it with: openssl rand -hex 32");
  }
  return std::string(token);
}

}  // namespace dedupd::protocol
