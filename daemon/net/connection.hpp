#pragma once

#include <memory>
#include <optional>

#include "net/exchange.hpp"
#include "net/outbox.hpp"
#include "net/stream.hpp"

namespace dedupd::net {

/// A client that has been let in.
struct Arrival {
  Services& services;
  std::shared_ptr<Listener> listener;
  std::unique_ptr<Stream> stream;
  bool is_administrator = false;
  Callback on_closed;  ///< Called once, from the loop, outside any of the connection's calls.
};

/// What line and HTTP connections share: turns, replies, time limits and closing.
///
/// Every event just calls `wake`, which does all that can be done, with at most one read, so that a
/// flooding client cannot starve the others.
class Connection : public Sender, public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Arrival arrival);
  virtual ~Connection();

  void wake() final;

  /// Reads no more, and closes when what was read is dealt with.
  void stop();
  /// For a stop that has run out of time: events that were taken in for forwarding wait for no other
  /// sender, and any other connection is closed.
  void hurry();
  /// To be called about once a second: frees the buffers of an idle connection.
  void sweep();

  [[nodiscard]] const Listener& listener() const { return *listener_; }

 protected:
  static constexpr Duration greeting_timeout = std::chrono::seconds(10);

  virtual void advance() = 0;
  /// When `advance` must be called at the latest.
  virtual std::optional<Duration> deadline() = 0;
  virtual void on_stop() {}
  /// Whether its sender counts events as sent that are not yet with their destination.
  [[nodiscard]] virtual bool owes_events() const { return false; }
  virtual void shrink();
  [[nodiscard]] virtual std::size_t memory_bytes() const { return 0; }

  void reply(Parcel parcel) override { outbox_.push(std::move(parcel)); }
  [[nodiscard]] bool is_backed_up() final;

  /// Whether a read is due in this turn. If not, the connection is woken when one is.
  bool may_read();
  Stream::Transfer read(std::span<char> into);
  void wake_soon();

  void start_exchange(protocol::Dialect dialect);
  void end_exchange();

  enum class Ending : bool { orderly, reset };

  /// Closes once the replies are out. A reset needs the stream to be set up for it.
  void finish(Ending ending = Ending::orderly);
  void close();
  void turn_away(const std::string& reason);

  Services& services_;
  std::shared_ptr<Listener> listener_;
  std::unique_ptr<Stream> stream_;
  std::shared_ptr<Exchange> exchange_;
  const bool is_administrator_;
  const Duration opened_;
  bool stopping_ = false;

 private:
  enum class Phase : std::uint8_t { open, finishing, lingering, closed };

  void flush();
  void await_input();
  void linger();
  void watch_deadline();

  Callback on_closed_;
  Phase phase_ = Phase::open;
  Ending ending_ = Ending::orderly;
  Outbox outbox_;
  Lease memory_;
  Timer timer_;
  Duration timer_due_{};
  std::optional<Duration> stalled_since_;  ///< Claims have waited for this client since then.
  bool readable_ = true;
  bool has_read_ = false;  ///< In this turn.
  bool wants_read_ = false;
  bool was_active_ = false;     ///< Since the last sweep.
  bool was_backed_up_ = false;  ///< Work was left for that reason, which another thread may since have ended.
  bool wake_is_posted_ = false;
  bool input_ended_ = false;
};

std::shared_ptr<Connection> make_line_connection(Arrival arrival);
std::shared_ptr<Connection> make_http_connection(Arrival arrival);

}  // namespace dedupd::net
