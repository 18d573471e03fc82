#include "net/stream.hpp"

#include <linux/filter.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <system_error>

namespace dedupd::net {
namespace {

template <class Value>
bool set_option(int socket, int level, int name, const Value& value) {
  return ::setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/// Makes the kernel drop packets whose TTL or hop limit is lower.
void set_least_ttl(int socket, int ttl) {
  set_option(socket, IPPROTO_IP, IP_MINTTL, ttl);
  set_option(socket, IPPROTO_IPV6, IPV6_MINHOPCOUNT, ttl);
}

std::string reason_for(int number) {
  return std::generic_category().message(number);
}

}  // namespace

Stream::Stream(Loop& loop, Descriptor socket, TlsSession tls)
    : socket_(loop, std::move(socket)),
      tls_(std::move(tls)),
      is_tcp_(set_option(socket_.descriptor(), IPPROTO_TCP, TCP_NODELAY, 1)) {
  if (is_tcp_) {
    set_option(socket_.descriptor(), SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket_.descriptor(), IPPROTO_TCP, TCP_KEEPIDLE, 60);
  }
  if (tls_) SSL_set_fd(tls_.get(), socket_.descriptor());
}

Stream::State Stream::fail(std::string reason) {
  if (failure_.empty()) failure_ = std::move(reason);
  return State::broken;
}

Stream::State Stream::tls_state(int result, bool is_reading) {
  const int error = SSL_get_error(tls_.get(), result);
  if (is_reading) read_needs_write_ = error == SSL_ERROR_WANT_WRITE;
  if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_WRITE) return State::open;
  if (is_reading && error == SSL_ERROR_WANT_READ) return State::open;
  if (is_reading && error == SSL_ERROR_ZERO_RETURN) return State::ended;
  return fail(tls_failure(tls_.get()));
}

Stream::Transfer Stream::read(std::span<char> into) {
  if (!tls_) {
    const ssize_t count = ::recv(socket_.descriptor(), into.data(), into.size(), 0);
    if (count > 0) return {static_cast<std::size_t>(count)};
    // After our own shutdown, an end of input says nothing about the sender.
    if (count == 0) return {0, input_refused_ && !is_tcp_ ? State::broken : State::ended};
    return {0, errno == EAGAIN || errno == EINTR ? State::open : fail(reason_for(errno))};
  }
  ERR_clear_error();
  std::size_t done = 0;
  for (std::size_t count = 0; done < into.size(); done += count) {
    const int result = SSL_read_ex(tls_.get(), &into[done], into.size() - done, &count);
    if (result != 1) return {done, tls_state(result, true)};
    established_ = true;
  }
  return {done};
}

Stream::Transfer Stream::write_records(std::string_view bytes) {
  // OpenSSL writes a record at a time, and each would be a packet of its own.
  const bool corks =
      bytes.size() > SSL3_RT_MAX_PLAIN_LENGTH && set_option(socket_.descriptor(), IPPROTO_TCP, TCP_CORK, 1);
  ERR_clear_error();
  Transfer transfer;
  for (std::size_t count = 0; transfer.bytes < bytes.size(); transfer.bytes += count) {
    const int result =
        SSL_write_ex(tls_.get(), &bytes[transfer.bytes], bytes.size() - transfer.bytes, &count);
    if (result == 1) continue;
    transfer.state = tls_state(result, false);
    break;
  }
  if (corks) set_option(socket_.descriptor(), IPPROTO_TCP, TCP_CORK, 0);
  return transfer;
}

Stream::Transfer Stream::write(std::string_view bytes) {
  if (tls_) return write_records(bytes);
  const ssize_t count = ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count < 0) return {0, errno == EAGAIN || errno == EINTR ? State::open : fail(reason_for(errno))};
  sent_ += static_cast<std::uint64_t>(count);
  return {static_cast<std::size_t>(count)};
}

Stream::State Stream::discard_input() {
  std::array<char, 128U << 10U> waste;  // NOLINT(*-member-init): never read.
  return read(waste).state;
}

void Stream::when_readable(Callback callback) {
  read_needs_write_ ? socket_.when_writable(std::move(callback)) : socket_.when_readable(std::move(callback));
}

Stream::State Stream::shake_hands() {
  ERR_clear_error();
  return is_established() ? State::open : tls_state(SSL_do_handshake(tls_.get()), true);
}

bool Stream::is_established() {
  // OpenSSL forgets a finished handshake when the connection fails.
  established_ = established_ || !tls_ || SSL_is_init_finished(tls_.get()) == 1;
  return established_;
}

std::uint64_t Stream::sent() const {
  return tls_ ? BIO_number_written(SSL_get_wbio(tls_.get())) : sent_;
}

std::uint64_t Stream::acknowledged() const {
  if (!is_tcp_) return sent();  // A write to a Unix socket goes straight into the peer's queue.
  int unacknowledged = 0;
  if (::ioctl(socket_.descriptor(), SIOCOUTQ, &unacknowledged) != 0) return 0;
  return sent() - std::min<std::uint64_t>(sent(), static_cast<std::uint64_t>(unacknowledged));
}

bool Stream::is_hung_up() {
  pollfd status{socket_.descriptor(), 0, 0};
  if (::poll(&status, 1, 0) != 1) return false;
  fail("the connection was closed");
  return true;
}

void Stream::refuse_input() {
  input_refused_ = true;
  if (!is_tcp_) {
    ::shutdown(socket_.descriptor(), SHUT_RD);
    return;
  }
  // TCP goes on acknowledging after a shutdown. A filter that drops every packet stops that.
  sock_filter drop{BPF_RET | BPF_K, 0, 0, 0};
  if (set_option(socket_.descriptor(), SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{1, &drop})) return;
  // Some kernels keep filters on TCP for the privileged. This misses only a neighbour that sends TTL 255.
  set_least_ttl(socket_.descriptor(), 255);
}

void reset_on_close(int socket, bool enabled) {
  set_option(socket, SOL_SOCKET, SO_LINGER, linger{enabled ? 1 : 0, 0});
}

void Stream::reset_on_close(bool enabled) {
  resets_on_close_ = enabled;
  net::reset_on_close(socket_.descriptor(), enabled);
}

void Stream::end_output() {
  if (resets_on_close_) reset_on_close(false);
  if (input_refused_ && is_tcp_) {
    set_option(socket_.descriptor(), SOL_SOCKET, SO_DETACH_FILTER, 0);
    set_least_ttl(socket_.descriptor(), 0);
  }
  if (tls_ && failure_.empty() && is_established()) SSL_shutdown(tls_.get());
  ::shutdown(socket_.descriptor(), SHUT_WR);
}

}  // namespace dedupd::net
