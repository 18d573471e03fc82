#include "net/listening_socket.hpp"

#include <netinet/in.h>
#include <sys/stat.h>

#include "base/errors.hpp"

namespace dedupd::net {
namespace {

void remove_if_stale(const Endpoint& endpoint) {
  const config::Address address = endpoint.address();
  struct stat status{};
  if (::lstat(address.host.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode))
    throw IoError("cannot listen on " + address.text() + ": a file that is no socket is there");
  const bool is_stale =
      ::connect(endpoint.open_socket().get(), endpoint.raw(), endpoint.length) != 0 && errno == ECONNREFUSED;
  if (is_stale) ::unlink(address.host.c_str());
}

Descriptor listen_on(const Endpoint& endpoint) {
  Descriptor socket = endpoint.open_socket();
  const int on = 1;
  const int family = endpoint.storage.ss_family;
  if (family == AF_UNIX) remove_if_stale(endpoint);
  if (family != AF_UNIX) ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // So that 0.0.0.0 and [::] can both be listed, and each means what it says.
  if (family == AF_INET6) ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
  const bool listens = ::bind(socket.get(), endpoint.raw(), endpoint.length) == 0 &&
                       (family != AF_UNIX || ::chmod(endpoint.address().host.c_str(), 0660) == 0) &&
                       ::listen(socket.get(), SOMAXCONN) == 0;
  const int number = errno;
  if (!listens) throw errno_error("cannot listen on " + endpoint.address().text(), number);
  return socket;
}

}  // namespace

ListeningSocket::ListeningSocket(Loop& loop, const Endpoint& endpoint)
    : socket_(loop, listen_on(endpoint)),
      address_(Endpoint::bound_by(socket_.descriptor()).address()),
      is_inherited_(false) {}

ListeningSocket::ListeningSocket(Loop& loop, Descriptor inherited)
    : socket_(loop, std::move(inherited)),
      address_(Endpoint::bound_by(socket_.descriptor()).address()),
      is_inherited_(true) {}

ListeningSocket::~ListeningSocket() {
  if (!is_inherited_ && address_.kind == config::Address::Kind::unix_socket) ::unlink(address_.host.c_str());
}

std::optional<Descriptor> ListeningSocket::accept(Endpoint& peer) {
  Descriptor client(::accept4(socket_.descriptor(), peer.raw(), &peer.length, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (client) return client;
  const int number = errno;
  if (number != EMFILE && number != ENFILE && number != ENOBUFS && number != ENOMEM) return std::nullopt;
  throw errno_error("cannot accept on " + address_.text(), number);
}

bool is_administrator(int socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
         (peer.uid == 0 || peer.uid == ::geteuid());
}

}  // namespace dedupd::net
