#include "config/address.hpp"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::config {
namespace {

std::optional<IpAddress> parse_ip(const std::string& text) {
  IpAddress address{};
  if (::inet_pton(AF_INET6, text.c_str(), address.data()) == 1) return address;
  address = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (::inet_pton(AF_INET, text.c_str(), &address[12]) == 1) return address;
  return std::nullopt;
}

std::optional<unsigned> parse_up_to(std::string_view text, unsigned most) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number <= most ? std::optional(number)
                                                                                    : std::nullopt;
}

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (lower_case(text.substr(0, prefix.size())) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Address path_address(Address::Kind kind, std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);
  if (trim(path).empty()) throw ConfigError("the path is missing");
  if (kind == Address::Kind::unix_socket && path.size() >= sizeof sockaddr_un{}.sun_path) {
    throw ConfigError("the path of a Unix socket has at most 107 bytes");
  }
  return {.kind = kind, .host = std::string(trim(path))};
}

}  // namespace

std::string Address::text() const {
  if (kind != Kind::tcp) return (kind == Kind::file ? "file:" : "unix:") + printable(host);
  const char* scheme = http ? (tls ? "https://" : "http://") : (tls ? "tls://" : "");
  return scheme + (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(port);
}

bool Address::is_local() const {
  if (kind != Kind::tcp || host == "localhost") return true;
  const std::optional<IpAddress> ip = parse_ip(host);
  return ip && (parse_network("127.0.0.0/8").contains(*ip) || parse_network("::1").contains(*ip));
}

Address parse_address(std::string_view text) {
  if (skip_prefix(text, "unix:")) return path_address(Address::Kind::unix_socket, text);
  if (skip_prefix(text, "file:")) return path_address(Address::Kind::file, text);
  Address address;
  if (skip_prefix(text, "https://")) {
    address.http = address.tls = true;
  } else if (!skip_prefix(text, "tcp://")) {
    address.http = skip_prefix(text, "http://");
    address.tls = !address.http && skip_prefix(text, "tls://");
  }
  if (address.http && text.ends_with('/')) text.remove_suffix(1);
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto is_allowed = [&](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_' ||
           (bracketed && (c == ':' || c == '%'));
  };
  const std::optional<unsigned> port = parse_up_to(text.substr(colon + 1), 65535);
  if (colon == std::string_view::npos || host.empty() || !std::ranges::all_of(host, is_allowed) || !port) {
    throw ConfigError("an address is HOST:PORT, [V6]:PORT or unix:PATH, with a port up to 65535");
  }
  address.host = lower_case(host);
  address.port = static_cast<std::uint16_t>(*port);
  return address;
}

bool Network::contains(const IpAddress& other) const {
  for (unsigned bit = 0; bit < prefix_bits; ++bit) {
    if (((address[bit / 8] ^ other[bit / 8]) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

Network parse_network(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<IpAddress> ip = parse_ip(std::string(text.substr(0, slash)));
  const unsigned width = text.find(':') == std::string_view::npos ? 32 : 128;
  const std::optional<unsigned> bits =
      slash == std::string_view::npos ? width : parse_up_to(text.substr(slash + 1), width);
  if (!ip || !bits)
    throw ConfigError("expected addresses or ranges, such as 10.0.0.0/8, 192.0.2.7, fd00::/8");
  return {*ip, *bits + 128 - width};
}

}  // namespace dedupd::config
