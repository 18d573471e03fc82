#include "net/readiness.hpp"

#include <utility>

#include "net/asio.hpp"

// After net/asio.hpp, which prepares for it.
#include <boost/asio/posix/stream_descriptor.hpp>

namespace dedupd::net {

struct Readiness::State : std::enable_shared_from_this<State> {
  using Socket = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;

  State(Loop& loop, int descriptor) : socket(loop.context().io, descriptor) {}

  void wait(Socket::wait_type event, Callback State::* waiter, Callback callback) {
    if (std::exchange(this->*waiter, std::move(callback))) return;
    socket.async_wait(event, [weak = weak_from_this(), waiter](const ErrorNumber&) {
      std::shared_ptr<State> state = weak.lock();
      if (!state) return;
      const Callback ready = std::exchange((*state).*waiter, nullptr);
      state.reset();  // The callback may close the socket.
      ready();
    });
  }

  Socket socket;
  Callback reader;
  Callback writer;
};

Readiness::Readiness(Loop& loop, Descriptor socket)
    : descriptor_(socket.get()), state_(std::make_shared<State>(loop, descriptor_)) {
  socket.release();
  state_->socket.native_non_blocking(true);
}

Readiness::~Readiness() = default;

void Readiness::when_readable(Callback callback) {
  state_->wait(State::Socket::wait_read, &State::reader, std::move(callback));
}

void Readiness::when_writable(Callback callback) {
  state_->wait(State::Socket::wait_write, &State::writer, std::move(callback));
}

}  // namespace dedupd::net
