#pragma once

#include <optional>

#include "config/address.hpp"
#include "net/endpoint.hpp"
#include "net/readiness.hpp"

namespace dedupd::net {

class ListeningSocket {
 public:
  /// Binds. A Unix socket's file is replaced if nobody listens on it, and removed at the end. Throws IoError.
  ListeningSocket(Loop& loop, const Endpoint& endpoint);
  /// Takes over a socket from systemd.
  ListeningSocket(Loop& loop, Descriptor inherited);
  ~ListeningSocket();

  /// As bound, so with the port that the kernel picked for port 0.
  [[nodiscard]] const config::Address& address() const { return address_; }
  [[nodiscard]] bool is_inherited() const { return is_inherited_; }

  void when_client_waits(Callback callback) { socket_.when_readable(std::move(callback)); }

  /// Nothing if no client waits. Throws IoError when out of descriptors or memory.
  std::optional<Descriptor> accept(Endpoint& peer);

 private:
  Readiness socket_;
  config::Address address_;
  bool is_inherited_;
};

/// Whether the client on a Unix socket is root or runs as our own user.
bool is_administrator(int socket);

}  // namespace dedupd::net
