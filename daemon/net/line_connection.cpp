#include "net/connection.hpp"
#include "protocol/browser_guard.hpp"

namespace dedupd::net {
namespace {

class LineConnection final : public Connection {
 public:
  explicit LineConnection(Arrival arrival)
      : Connection(std::move(arrival)), guard_(listener_->options.input == engine::Input::text) {
    protocol::Dialect dialect = listener_->dialect();
    dialect.is_administrator = is_administrator_;
    start_exchange(std::move(dialect));
    if (emits_events(listener_->options.emit)) stream_->reset_on_close(true);
  }

 private:
  void advance() override {
    if (!is_greeted() && services_.now() >= opened_ + greeting_timeout)
      return refuse("no handshake or token in 10s");
    exchange_->work();
    while (exchange_->needs_input() && !is_backed_up()) {
      if (!(stopping_ ? drain() : receive())) return;
      exchange_->work();
    }
    if (exchange_->is_over() && (stopping_ || exchange_->has_delivered_all())) conclude();
  }

  /// False if there is nothing more to do in this turn.
  bool receive() { return exchange_->destinations_want_more() && may_read() && take_input().has_value(); }

  /// A sender that reads no replies counts as sent all that our kernel took, so a stop takes that in too.
  bool drain() {
    const std::optional<std::size_t> count = listener_->forward ? take_input() : 0;
    if (count == 0 && exchange_->needs_input()) exchange_->end_input(false);
    return count.has_value();
  }

  /// Nothing if the client was refused.
  std::optional<std::size_t> take_input() {
    const std::span<char> space = exchange_->space();
    const Stream::Transfer transfer = read(space);
    if (guard_.sees_http({space.data(), transfer.bytes})) {
      refuse("it sent an HTTP request; for that, write the address as http://HOST:PORT");
      return std::nullopt;
    }
    exchange_->received(transfer.bytes);
    ended_cleanly_ = transfer.state == Stream::State::ended;
    if (transfer.state != Stream::State::open) exchange_->end_input(ended_cleanly_);
    return transfer.bytes;
  }

  /// A sender that gets no verdicts would take a lost event for a repeat. So only one whose events have all
  /// been dealt with gets an orderly close.
  void conclude() {
    if (!exchange_->is_authenticated()) turn_away("it did not send the token");
    const bool is_complete = ended_cleanly_ && exchange_->failure().empty() &&
                             exchange_->is_authenticated() && exchange_->has_delivered_all();
    if (is_complete || !emits_events(listener_->options.emit)) return finish();
    listener_->forward ? close() : finish(Ending::reset);
  }

  void refuse(const std::string& reason) {
    turn_away(reason);
    close();
  }

  bool is_greeted() {
    greeted_ = greeted_ || (stream_->is_established() && exchange_->is_authenticated());
    return greeted_;
  }

  std::optional<Duration> deadline() override {
    return is_greeted() ? exchange_->deadline() : opened_ + greeting_timeout;
  }

  void on_stop() override {
    if (listener_->forward) stream_->refuse_input();
  }

  [[nodiscard]] bool owes_events() const override { return listener_->forward != nullptr; }

  protocol::BrowserGuard guard_;
  bool greeted_ = false;
  bool ended_cleanly_ = false;
};

}  // namespace

std::shared_ptr<Connection> make_line_connection(Arrival arrival) {
  return std::make_shared<LineConnection>(std::move(arrival));
}

}  // namespace dedupd::net
