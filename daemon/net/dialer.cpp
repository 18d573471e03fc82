#include "net/dialer.hpp"

#include <system_error>
#include <utility>

#include "base/errors.hpp"

namespace dedupd::net {

using namespace std::chrono_literals;

Dialer::Dialer(Loop& loop, config::Address address, config::TlsFiles tls)
    : loop_(loop), address_(std::move(address)), tls_files_(std::move(tls)), timer_(loop), lookups_(loop) {
  load_certificates();
}

void Dialer::load_certificates() {
  if (address_.tls) tls_ = TlsContext(TlsContext::Side::client, tls_files_);
}

void Dialer::dial(Done done) {
  done_ = std::move(done);
  const auto look_up = [this] {
    try {
      untried_ = resolve(address_);
    } catch (const IoError& error) {
      untried_.clear();
      failure_ = error.what();
    }
  };
  lookups_.run(look_up, [this] { try_next(); });
}

void Dialer::try_next() {
  if (untried_.empty()) return std::exchange(done_, nullptr)(nullptr, failure_);
  const Endpoint endpoint = untried_.front();
  untried_.erase(untried_.begin());
  Descriptor socket;
  try {
    socket = endpoint.open_socket();
  } catch (const IoError& error) {
    return give_up(error.what());
  }
  const int descriptor = socket.get();
  if (::connect(descriptor, endpoint.raw(), endpoint.length) != 0 && errno != EINPROGRESS) {
    return give_up(std::generic_category().message(errno));
  }
  stream_ = std::make_unique<Stream>(loop_, std::move(socket), tls_ ? tls_->connect(address_.host) : nullptr);
  timer_.start(10s, [this] { give_up("no answer in 10s"); });
  stream_->when_writable([this, descriptor, endpoint] {
    int error = 0;
    socklen_t length = sizeof error;
    ::getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &length);
    // Retrying a closed local port can end with the socket connected to itself, which would eat events.
    if (error == 0 && endpoint.ip() && Endpoint::bound_by(descriptor).address() == endpoint.address())
      error = ECONNREFUSED;
    error == 0 ? shake_hands() : give_up(std::generic_category().message(error));
  });
}

void Dialer::shake_hands() {
  if (stream_->shake_hands() != Stream::State::open) return give_up("TLS: " + stream_->failure());
  if (!stream_->is_established()) return stream_->when_readable([this] { shake_hands(); });
  succeed();
}

void Dialer::give_up(const std::string& failure) {
  failure_ = failure;
  timer_.cancel();
  stream_.reset();
  try_next();
}

void Dialer::succeed() {
  timer_.cancel();
  std::exchange(done_, nullptr)(std::move(stream_), "");
}

}  // namespace dedupd::net
