#include "net/connection.hpp"

#include <spdlog/spdlog.h>

#include <utility>

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;

// Holds the verdicts for a million events even if most are errors.
constexpr std::size_t most_unread_replies = 96U << 20U;
constexpr std::size_t most_when_tight = 16U << 10U;

}  // namespace

Connection::Connection(Arrival arrival)
    : services_(arrival.services),
      listener_(std::move(arrival.listener)),
      stream_(std::move(arrival.stream)),
      is_administrator_(arrival.is_administrator),
      opened_(services_.now()),
      on_closed_(std::move(arrival.on_closed)),
      outbox_(services_.loop, services_.dispatcher, [this] { wake(); }),
      memory_(services_.memory()),
      timer_(services_.loop) {}

Connection::~Connection() {
  end_exchange();
}

void Connection::start_exchange(protocol::Dialect dialect) {
  exchange_ = std::make_shared<Exchange>(services_, listener_, std::move(dialect), *this);
}

void Connection::end_exchange() {
  if (exchange_) std::exchange(exchange_, nullptr)->detach();
}

bool Connection::is_backed_up() {
  const std::size_t most = services_.memory_is_spent()   ? 0
                           : services_.memory_is_tight() ? most_when_tight
                                                         : most_unread_replies;
  const bool is_over = outbox_.backlog_bytes() > most;
  was_backed_up_ = was_backed_up_ || is_over;
  return is_over;
}

void Connection::wake() {
  has_read_ = wants_read_ = false;
  if (phase_ == Phase::open) advance();
  if (phase_ == Phase::open || phase_ == Phase::finishing) flush();
  if (phase_ == Phase::finishing && outbox_.is_empty()) linger();
  if (phase_ != Phase::open && phase_ != Phase::finishing) return;
  if (wants_read_) await_input();  // Only now, so that the replies did not wait for it.
  if (services_.memory_is_tight()) shrink();
  memory_.resize(outbox_.backlog_bytes() + memory_bytes() + (exchange_ ? exchange_->memory_bytes() : 0));
  watch_deadline();
}

void Connection::wake_soon() {
  if (std::exchange(wake_is_posted_, true)) return;
  services_.loop.post([self = shared_from_this()] {
    self->wake_is_posted_ = false;
    self->wake();
  });
}

void Connection::flush() {
  const std::uint64_t completed = outbox_.completed();
  if (!outbox_.flush(*stream_)) return close();
  if (!is_backed_up()) {
    if (std::exchange(was_backed_up_, false)) wake_soon();
  } else if (!std::exchange(listener_->has_warned_of_deaf_sender, true)) {
    spdlog::warn(
        "listener {}: a client is not reading its replies, so it is not read from either; a sender that "
        "never reads needs a listener with `forward`",
        listener_->options.name);
  }
  if (!outbox_.has_claims() || outbox_.completed() != completed) stalled_since_.reset();
  if (!outbox_.has_claims()) return;
  if (!stalled_since_) stalled_since_ = services_.now();
  // Others are waiting for these keys.
  if (services_.now() >= *stalled_since_ + services_.options.transaction_timeout) {
    outbox_.release_claims();
    stalled_since_.reset();
  }
}

/// Closing with input unread is a reset, which can destroy replies that the client has yet to read.
void Connection::linger() {
  if (phase_ == Phase::finishing) {
    phase_ = Phase::lingering;
    if (ending_ == Ending::orderly) stream_->end_output();
    timer_.start(stopping_ ? 250ms : 2s, [this] { close(); });
  }
  if (phase_ != Phase::lingering) return;
  if (input_ended_ || stream_->discard_input() != Stream::State::open) return close();
  stream_->when_readable([this] { linger(); });
}

void Connection::watch_deadline() {
  constexpr Duration never = Duration::max();
  Duration due = phase_ == Phase::open ? deadline().value_or(never) : never;
  if (stalled_since_) due = std::min(due, *stalled_since_ + services_.options.transaction_timeout);
  if (due == never || (timer_.is_running() && timer_due_ <= due)) return;
  timer_due_ = due;
  timer_.start(due - services_.now(), [this] { wake(); });
}

void Connection::await_input() {
  if (readable_) return wake_soon();
  stream_->when_readable([this] {
    readable_ = true;
    wake();
  });
}

bool Connection::may_read() {
  if (readable_ && !has_read_) return true;
  wants_read_ = true;
  return false;
}

Stream::Transfer Connection::read(std::span<char> into) {
  const Stream::Transfer transfer = stream_->read(into);
  has_read_ = was_active_ = true;
  readable_ = transfer.bytes == into.size();
  input_ended_ = transfer.state != Stream::State::open;
  if (transfer.state == Stream::State::broken && !stream_->is_established()) {
    turn_away("TLS: " + stream_->failure());
  }
  return transfer;
}

void Connection::turn_away(const std::string& reason) {
  ++services_.refused_connections;
  listener_->note_stranger(reason);
}

void Connection::finish(Ending ending) {
  end_exchange();
  ending_ = ending;
  phase_ = Phase::finishing;
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  end_exchange();
  services_.loop.post([self = shared_from_this()] { self->on_closed_(); });
}

void Connection::stop() {
  if (std::exchange(stopping_, true)) return;
  on_stop();
  wake();
}

void Connection::hurry() {
  if (!exchange_ || !owes_events()) return close();
  exchange_->stop_waiting_for_others();
}

void Connection::shrink() {
  if (exchange_ && exchange_->needs_input()) exchange_->shrink();
}

void Connection::sweep() {
  const bool has_buffers = memory_bytes() + (exchange_ ? exchange_->memory_bytes() : 0) > 4096;
  if (std::exchange(was_active_, false) || (!has_buffers && outbox_.is_empty())) return;
  shrink();
  wake();  // It may have been waiting for memory that others have freed since.
}

}  // namespace dedupd::net
