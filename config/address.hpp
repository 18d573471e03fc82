#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace dedupd::config {

struct Address {
  enum class Kind : std::uint8_t { tcp, unix_socket, file };

  Kind kind = Kind::tcp;
  std::string host;  ///< Or the path.
  std::uint16_t port = 0;
  bool tls = false;
  bool http = false;

  [[nodiscard]] std::string text() const;
  /// Whether only this machine can reach it.
  [[nodiscard]] bool is_local() const;

  friend bool operator==(const Address&, const Address&) = default;
};

/// HOST:PORT or [V6]:PORT, perhaps after tls://, http:// or https://; unix:PATH; file:PATH. Throws
/// ConfigError.
Address parse_address(std::string_view text);

/// An IPv6 address, or an IPv4 one as ::ffff:a.b.c.d.
using IpAddress = std::array<std::uint8_t, 16>;

struct Network {
  IpAddress address{};
  unsigned prefix_bits = 128;

  [[nodiscard]] bool contains(const IpAddress& other) const;

  friend bool operator==(const Network&, const Network&) = default;
};

/// An address, or a range such as 10.0.0.0/8. Throws ConfigError.
Network parse_network(std::string_view text);

}  // namespace dedupd::config
