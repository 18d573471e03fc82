#pragma once

#include <memory>
#include <optional>
#include <string>

#include "net/destination.hpp"
#include "net/tls.hpp"
#include "protocol/dialect.hpp"

namespace dedupd::net {

/// A listener's settings, with its files read and its destinations open. A connection keeps the one that it
/// was accepted under.
struct Listener {
  config::ListenerOptions options;
  bool serves_status = false;  ///< It answers /metrics and /healthz, and takes no events.
  std::optional<protocol::Token> token;
  std::optional<TlsContext> tls;
  std::shared_ptr<Route> forward;
  std::shared_ptr<Route> seen_to;
  bool has_warned_of_deaf_sender = false;
  bool has_warned_of_stranger = false;

  /// Reads the token and the certificates. Throws ConfigError.
  explicit Listener(config::ListenerOptions listener_options);

  [[nodiscard]] protocol::Dialect dialect() const;

  /// Logs the first client that is turned away, so that a mistake shows and a flood does not.
  void note_stranger(const std::string& reason);
};

}  // namespace dedupd::net
