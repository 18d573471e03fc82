#include "net/client.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace dedupd::net {

using namespace std::chrono_literals;

Client::Client(ClientOptions options)
    : options_(std::move(options)), dialer_(loop_, options_.address, options_.tls) {}

void Client::connect() {
  std::optional<std::string> failure;
  dialer_.dial([&](std::unique_ptr<Stream> stream, const std::string& reason) {
    stream_ = std::move(stream);
    failure = reason;
  });
  loop_.run_until([&] { return failure.has_value(); });
  if (!stream_)
    throw Disconnected("cannot connect to " + options_.address.text() + ": " + failure.value_or(""));
  // Not the token first: a listener that forwards would pass it on as a log line.
  if (const std::string reply = greet("ping");
      !reply.ends_with(describe(Fault::not_authenticated).sentence)) {
    expect(reply, "pong");
  } else if (options_.token.empty()) {
    throw ConfigError(options_.address.text() +
                      ": error denied: it wants a token; give that with --token-file");
  } else {
    expect(greet("auth " + options_.token), "ok");
    expect(greet("ping"), "pong");
  }
  if (!options_.filter.empty()) expect(greet("use " + options_.filter), "ok");
}

std::string Client::greet(const std::string& command) {
  if (transfer(command + "\n", 1, 10s)) return std::string(trim(replies_.view()));
  const bool may_want_tls = options_.address.kind == config::Address::Kind::tcp && !options_.address.tls;
  throw Disconnected(options_.address.text() + " closed the connection" +
                     (stream_->failure().empty() ? "" : ": " + stream_->failure()) +
                     (may_want_tls ? "; if it speaks TLS, write tls:// before it" : ""));
}

void Client::expect(std::string_view got, std::string_view reply) const {
  const std::string address = options_.address.text();
  if (got == reply) return;
  if (got.ends_with("max_connections is reached")) throw Disconnected(address + ": " + printable(got));
  if (got.starts_with("error ")) throw ConfigError(address + ": " + printable(got));
  throw ConfigError(address +
                    " does not take commands; connect to a listener with input = json and emit = verdicts");
}

/// False if the connection ended first. It writes and reads at once, or a large batch would deadlock.
bool Client::transfer(std::string_view lines, std::size_t replies, Duration patience) {
  replies_.clear();
  Timer silence(loop_);
  for (std::size_t received = 0; received < replies;) {
    const Stream::Transfer sent = lines.empty() ? Stream::Transfer{} : stream_->write(lines);
    lines.remove_prefix(sent.state == Stream::State::open ? sent.bytes : lines.size());
    const std::span<char> space = replies_.space(64U << 10U);
    const Stream::Transfer got = stream_->read(space);
    replies_.filled(got.bytes);
    received += static_cast<std::size_t>(std::ranges::count(space.first(got.bytes), '\n'));
    if (got.state != Stream::State::open) return received >= replies;
    if (sent.bytes > 0 || got.bytes > 0) continue;
    is_ready_ = false;
    stream_->when_readable([this] { is_ready_ = true; });
    if (!lines.empty()) stream_->when_writable([this] { is_ready_ = true; });
    silence.start(patience, [] {});
    loop_.run_until([&] { return is_ready_ || !silence.is_running(); });
    if (!is_ready_)
      throw Disconnected(options_.address.text() + " has not answered in " + format_duration(patience) +
                         "; it may be busy, or a listener that forwards, which never answers");
  }
  return true;
}

std::string_view Client::exchange(std::string_view lines, std::size_t replies) {
  if (!transfer(lines, replies, 120s))
    throw Disconnected("the connection to " + options_.address.text() + " was lost");
  return replies_.view();
}

std::string Client::ask(const std::string& command) {
  return std::string(trim(exchange(command + "\n", 1)));
}

std::string Client::ask_last(const std::string& command) {
  transfer(command + "\nquit\n", SIZE_MAX, 24h);  // Saving a large filter takes as long as it takes.
  return std::string(trim(replies_.view()));
}

}  // namespace dedupd::net
