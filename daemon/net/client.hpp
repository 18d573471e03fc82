#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "config/options.hpp"
#include "net/dialer.hpp"
#include "protocol/buffer.hpp"

namespace dedupd::net {

/// The daemon is not there, or went away. Connecting again may help.
struct Disconnected : Failure {
  explicit Disconnected(const std::string& message) : Failure(EX_UNAVAILABLE, message) {}
};

struct ClientOptions {
  config::Address address;
  config::TlsFiles tls;
  std::string token;   ///< Empty for none.
  std::string filter;  ///< Empty for the listener's own.
};

/// A blocking client of the line protocol. Calls throw Disconnected, and ConfigError if it is refused.
class Client {
 public:
  explicit Client(ClientOptions options);

  /// Drops any earlier connection, and makes sure that the other end answers with verdicts.
  void connect();

  /// Sends `lines`, and returns that many reply lines, each with its LF. Valid until the next call.
  std::string_view exchange(std::string_view lines, std::size_t replies);

  /// One command, and the first line of its reply.
  std::string ask(const std::string& command);

  /// One command as the last of the connection, and all of its reply.
  std::string ask_last(const std::string& command);

 private:
  std::string greet(const std::string& command);
  void expect(std::string_view got, std::string_view reply) const;
  bool transfer(std::string_view lines, std::size_t replies, Duration patience);

  ClientOptions options_;
  Loop loop_;
  Dialer dialer_;
  std::unique_ptr<Stream> stream_;
  protocol::Buffer replies_;
  bool is_ready_ = false;
};

}  // namespace dedupd::net
