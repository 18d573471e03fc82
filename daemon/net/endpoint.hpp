#pragma once

#include <sys/socket.h>

#include <optional>
#include <vector>

#include "base/descriptor.hpp"
#include "config/address.hpp"

namespace dedupd::net {

/// A socket address as the kernel takes it.
struct Endpoint {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  [[nodiscard]] sockaddr* raw() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage); }

  /// Nothing for a Unix socket.
  [[nodiscard]] std::optional<config::IpAddress> ip() const;
  [[nodiscard]] config::Address address() const;

  /// A non-blocking stream socket of this family. Throws IoError.
  [[nodiscard]] Descriptor open_socket() const;

  static Endpoint bound_by(int socket);
};

/// Looking up a host name can take seconds. Throws IoError.
std::vector<Endpoint> resolve(const config::Address& address);

}  // namespace dedupd::net
