#pragma once

#include <span>
#include <string>
#include <string_view>

#include "net/readiness.hpp"
#include "net/tls.hpp"

namespace dedupd::net {

/// Makes a close, or the death of the process, a reset, so that a sender cannot take it for success.
void reset_on_close(int socket, bool enabled);

/// A connected TCP or Unix socket, perhaps under TLS. No call blocks.
///
/// OpenSSL works on the socket itself, and not through Asio's stream, since delivery is measured in the
/// bytes that reached the kernel.
class Stream {
 public:
  enum class State : std::uint8_t { open, ended, broken };

  struct Transfer {
    std::size_t bytes = 0;      ///< Zero on an open stream means: wait.
    State state = State::open;  ///< After those bytes.
  };

  Stream(Loop& loop, Descriptor socket, TlsSession tls = nullptr);

  /// Unless it fills `into`, it has taken all that there is.
  Transfer read(std::span<char> into);
  /// The next write must start with the bytes that this one did not take.
  Transfer write(std::string_view bytes);
  /// Reads and drops what has arrived.
  State discard_input();

  void when_readable(Callback callback);
  void when_writable(Callback callback) { socket_.when_writable(std::move(callback)); }

  /// Moves a TLS handshake on, as a read would; wait with `when_readable`. Open unless it has failed.
  State shake_hands();
  [[nodiscard]] bool is_established();
  [[nodiscard]] bool has_tls() const { return tls_ != nullptr; }

  /// Bytes on the wire: those written, and of those the ones that the peer's kernel has taken.
  [[nodiscard]] std::uint64_t sent() const;
  [[nodiscard]] std::uint64_t acknowledged() const;

  /// Whether the connection has been reset, or is closed both ways.
  [[nodiscard]] bool is_hung_up();
  [[nodiscard]] const std::string& failure() const { return failure_; }

  /// Makes the kernel take no further bytes from the peer, so that all it has acknowledged can still be read.
  void refuse_input();
  void reset_on_close(bool enabled);
  /// Tells the peer that nothing more will come. The close is then no reset.
  void end_output();

 private:
  Transfer write_records(std::string_view bytes);
  State fail(std::string reason);
  State tls_state(int result, bool is_reading);

  Readiness socket_;
  TlsSession tls_;
  bool is_tcp_;
  bool established_ = false;
  bool read_needs_write_ = false;
  bool input_refused_ = false;
  bool resets_on_close_ = false;
  std::uint64_t sent_ = 0;
  std::string failure_;
};

}  // namespace dedupd::net
