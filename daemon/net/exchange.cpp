#include "net/exchange.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/errors.hpp"

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;
using Need = protocol::Session::Need;

// A quiet connection never gets a larger buffer than this.
constexpr std::size_t smallest_read = 1024;
// Thousands of clients that read nothing may each hold this much, beyond the budget.
constexpr std::size_t smallest_output = 4096;

}  // namespace

Exchange::Exchange(Services& services, std::shared_ptr<Listener> listener, protocol::Dialect dialect,
                   Sender& sender)
    : services_(services),
      listener_(std::move(listener)),
      sender_(&sender),
      session_(std::move(dialect), services.host),
      read_bytes_(smallest_read),
      retry_(services.loop),
      retry_delay_(500us, 50ms) {}

std::span<char> Exchange::space() {
  if (services_.memory_is_tight())
    read_bytes_ = std::min(read_bytes_, (services_.memory_is_spent() ? 1 : 16) * smallest_read);
  return session_.framer().space(read_bytes_);
}

void Exchange::received(std::size_t count) {
  if (count == 0) return;
  session_.framer().filled(count);
  read_bytes_ = std::min(count == read_bytes_ ? 8 * count : read_bytes_, session_.batch_bytes());
  received_at_ = services_.now();
  state_ = State::ready;
}

void Exchange::end_input(bool clean) {
  session_.framer().end(clean);
  input_ended_ = true;
  state_ = State::ready;
}

void Exchange::shrink() {
  session_.shrink();
  read_bytes_ = smallest_read;
}

void Exchange::work() {
  if (!is_patient_ && state_ != State::busy) session_.stop_waiting_for_others();
  if (state_ != State::busy && deadline()) session_.commands().expire_if_due();
  while (state_ == State::ready && !sender_->is_backed_up()) {
    const Need need = services_.memory_is_spent() ? session_.advance(smallest_output) : session_.advance();
    route();
    if (state_ == State::ready) meet(need);
  }
}

void Exchange::meet(Need need) {
  switch (need) {
    case Need::input:
      state_ = State::starved;
      if (received_at_) services_.latency.add(services_.now() - *std::exchange(received_at_, std::nullopt));
      break;
    case Need::output: break;
    case Need::decision:
      // Grouping requests costs a turn of the loop, which only pays with several clients.
      if (!services_.dispatcher.decide(session_.commands().filter(), session_.request(),
                                       services_.connections > 4, resumption())) {
        state_ = State::busy;
      }
      break;
    case Need::errand: run_errand(); break;
    case Need::patience:
      state_ = State::busy;
      retry_.start(retry_delay_.next(), [this] { resumption()(); });
      break;
    case Need::nothing: state_ = State::over; break;
  }
}

Callback Exchange::resumption() {
  return [self = shared_from_this()] {
    self->state_ = State::ready;
    if (self->sender_ != nullptr) self->sender_->wake();
  };
}

void Exchange::run_errand() {
  const protocol::Errand errand = session_.errand();
  const auto reply = std::make_shared<protocol::Reply>();
  const Callback work = [errand, reply] { *reply = errand.work(); };
  const Callback done = [this, reply, resume = resumption()] {
    session_.finish_errand(*reply);
    resume();
  };
  if (!errand.filter) {
    services_.errands.run(work, done);
  } else if (services_.dispatcher.run(*errand.filter, work, done)) {
    return session_.finish_errand(*reply);
  }
  state_ = State::busy;
}

void Exchange::route() {
  protocol::Output& output = session_.output();
  if (output.emitted.empty() && output.dropped.empty()) return;
  retry_delay_.reset();
  if (!output.dropped.empty()) send(*listener_->seen_to, {.bytes = std::exchange(output.dropped, {})});
  if (output.emitted.empty()) return;
  Parcel parcel{.bytes = std::exchange(output.emitted, {}), .claims = std::move(output.claims)};
  if (!listener_->forward) return sender_->reply(std::move(parcel));
  if ((long_line_ || !parcel.bytes.ends_with('\n')) && !gather_long_line(parcel)) return;
  send(*listener_->forward, std::move(parcel));
}

/// True once the line is complete, and in the parcel.
bool Exchange::gather_long_line(Parcel& parcel) {
  try {
    if (!long_line_)
      long_line_ = std::make_shared<LongLine>(services_.options.state_dir, services_.long_line_disk);
    long_line_->append(std::exchange(parcel.bytes, {}));
  } catch (const IoError& error) {
    failure_ = error.what();
    spdlog::error("listener {}: {}; its sender is cut off", listener_->options.name, failure_);
    state_ = State::over;
    long_line_.reset();
    return false;
  }
  if (long_line_->text().empty()) return false;
  parcel.long_line = std::move(long_line_);
  return true;
}

void Exchange::send(const Route& route, Parcel parcel) {
  ++undelivered_;
  parcel.origin = route.origin;
  parcel.done = [weak = weak_from_this()] {
    const std::shared_ptr<Exchange> self = weak.lock();
    if (self && --self->undelivered_ == 0 && self->sender_ != nullptr) self->sender_->wake();
  };
  route.destination->send(std::move(parcel));
}

bool Exchange::destinations_want_more() {
  for (const Route* route : {listener_->forward.get(), listener_->seen_to.get()}) {
    if (route == nullptr || route->destination->wants_more()) continue;
    if (std::exchange(awaits_destination_, true)) return false;
    route->destination->when_changed([weak = weak_from_this()] {
      const std::shared_ptr<Exchange> self = weak.lock();
      if (!self || self->sender_ == nullptr) return;
      self->awaits_destination_ = false;
      self->sender_->wake();
    });
    return false;
  }
  return true;
}

bool Exchange::destination_is_away() const {
  return (listener_->forward && listener_->forward->destination->is_away()) ||
         (listener_->seen_to && listener_->seen_to->destination->is_away());
}

}  // namespace dedupd::net
