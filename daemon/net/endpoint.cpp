#include "net/endpoint.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <memory>

#include "base/errors.hpp"

namespace dedupd::net {

std::optional<config::IpAddress> Endpoint::ip() const {
  config::IpAddress ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (storage.ss_family == AF_INET) {
    std::memcpy(&ip[12], &reinterpret_cast<const sockaddr_in&>(storage).sin_addr, 4);
  } else if (storage.ss_family == AF_INET6) {
    std::memcpy(ip.data(), &reinterpret_cast<const sockaddr_in6&>(storage).sin6_addr, ip.size());
  } else {
    return std::nullopt;
  }
  return ip;
}

config::Address Endpoint::address() const {
  if (storage.ss_family == AF_UNIX) {
    return {config::Address::Kind::unix_socket, reinterpret_cast<const sockaddr_un&>(storage).sun_path};
  }
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  ::getnameinfo(raw(), length, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {config::Address::Kind::tcp, host.data(), static_cast<std::uint16_t>(std::stoul(port.data()))};
}

Descriptor Endpoint::open_socket() const {
  Descriptor socket(::socket(storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) throw errno_error("cannot open a socket");
  return socket;
}

Endpoint Endpoint::bound_by(int socket) {
  Endpoint endpoint;
  if (::getsockname(socket, endpoint.raw(), &endpoint.length) != 0)
    throw errno_error("cannot examine a socket");
  return endpoint;
}

std::vector<Endpoint> resolve(const config::Address& address) {
  if (address.kind == config::Address::Kind::unix_socket) {
    Endpoint endpoint{{}, sizeof(sockaddr_un)};
    auto& local = reinterpret_cast<sockaddr_un&>(endpoint.storage);
    local.sun_family = AF_UNIX;
    address.host.copy(local.sun_path, sizeof local.sun_path - 1);
    return {endpoint};
  }
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (error != 0) throw IoError("cannot look up " + address.host + ": " + ::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (; found != nullptr; found = found->ai_next) {
    endpoints.push_back({{}, found->ai_addrlen});
    std::memcpy(&endpoints.back().storage, found->ai_addr, found->ai_addrlen);
  }
  return endpoints;
}

}  // namespace dedupd::net
