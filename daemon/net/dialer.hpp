#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/endpoint.hpp"
#include "net/stream.hpp"

namespace dedupd::net {

/// Makes outgoing connections to one address: looks it up, tries each result, and shakes hands.
class Dialer {
 public:
  /// Gets a stream, or else null and the reason.
  using Done = std::function<void(std::unique_ptr<Stream> stream, const std::string& failure)>;

  /// Throws ConfigError for unusable certificates.
  Dialer(Loop& loop, config::Address address, config::TlsFiles tls);

  [[nodiscard]] const config::Address& address() const { return address_; }

  /// One at a time. `done` is always called later, from the loop.
  void dial(Done done);

  /// Reads the certificates again. Throws ConfigError.
  void load_certificates();

 private:
  void try_next();
  void shake_hands();
  void give_up(const std::string& failure);
  void succeed();

  Loop& loop_;
  config::Address address_;
  config::TlsFiles tls_files_;
  std::optional<TlsContext> tls_;
  Done done_;
  std::vector<Endpoint> untried_;
  std::string failure_;
  std::unique_ptr<Stream> stream_;
  Timer timer_;
  Background lookups_;  ///< Last, so that it is joined before what it writes to is gone.
};

}  // namespace dedupd::net
