#pragma once

#include <memory>
#include <string>

#include "config/options.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace dedupd::net {

struct FreeTls {
  void operator()(ssl_st* session) const;
};
using TlsSession = std::unique_ptr<ssl_st, FreeTls>;

/// Loaded certificates, for TLS 1.2 and later.
class TlsContext {
 public:
  enum class Side : std::uint8_t { server, client };

  /// Throws ConfigError.
  TlsContext(Side side, const config::TlsFiles& files);

  [[nodiscard]] TlsSession accept() const;
  /// The server's certificate must be for `host`.
  [[nodiscard]] TlsSession connect(const std::string& host) const;

 private:
  [[nodiscard]] TlsSession new_session() const;

  std::shared_ptr<ssl_ctx_st> context_;
};

/// Why the last OpenSSL call on this thread failed.
std::string tls_failure(const ssl_st* session = nullptr);

}  // namespace dedupd::net
