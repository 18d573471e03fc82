#include "key/secret.hpp"

#include <unistd.h>

#include "base/errors.hpp"

namespace dedupd::key {

Secret Secret::random() {
  Secret secret;
  // getentropy gives at most 256 bytes a call.
  for (std::size_t at = 0; at < secret.bytes.size(); at += domain_bytes) {
    if (::getentropy(&secret.bytes[at], domain_bytes) != 0) throw errno_error("cannot make a secret");
  }
  return secret;
}

}  // namespace dedupd::key
