#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/backoff.hpp"
#include "net/listener.hpp"
#include "net/services.hpp"
#include "protocol/session.hpp"

namespace dedupd::net {

/// The one who sends a stream of lines: a connection, or an HTTP request on one.
class Sender {
 public:
  virtual void reply(Parcel parcel) = 0;
  /// Whether it has too many replies unsent. If so, it goes on when they are out.
  [[nodiscard]] virtual bool is_backed_up() = 0;
  /// The exchange has something more to do.
  virtual void wake() = 0;

 protected:
  ~Sender() = default;
};

/// Drives one session: gets its decisions and errands done, and routes its output.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Services& services, std::shared_ptr<Listener> listener, protocol::Dialect dialect, Sender& sender);

  /// Must be called before the sender is gone. Parcels that are on their way are still delivered.
  void detach() { sender_ = nullptr; }

  /// Goes on until it needs input or has to wait.
  void work();

  /// All input so far is dealt with.
  [[nodiscard]] bool needs_input() const { return state_ == State::starved && !input_ended_; }
  /// If not, the sender is woken when that may have changed.
  bool destinations_want_more();
  [[nodiscard]] bool destination_is_away() const;
  /// It waits for a key that someone else has claimed.
  [[nodiscard]] bool is_held() const { return retry_.is_running(); }

  // Only while it needs input.
  std::span<char> space();
  void received(std::size_t count);
  void end_input(bool clean);
  void shrink();

  /// There will be no more output.
  [[nodiscard]] bool is_over() const {
    return state_ == State::over || (state_ == State::starved && input_ended_);
  }
  [[nodiscard]] bool has_delivered_all() const { return undelivered_ == 0; }
  /// Why it is over before its time; empty if it is not.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  [[nodiscard]] bool is_authenticated() { return session_.commands().is_authenticated(); }
  /// When `work` has a transaction to expire.
  [[nodiscard]] std::optional<Duration> deadline() {
    return state_ == State::busy ? std::nullopt : session_.commands().deadline();
  }
  void stop_waiting_for_others() { is_patient_ = false; }
  [[nodiscard]] std::size_t memory_bytes() const { return session_.memory_bytes(); }

 private:
  enum class State : std::uint8_t { ready, starved, busy, over };

  void meet(protocol::Session::Need need);
  void run_errand();
  Callback resumption();
  void route();
  bool gather_long_line(Parcel& parcel);
  void send(const Route& route, Parcel parcel);

  Services& services_;
  std::shared_ptr<Listener> listener_;
  Sender* sender_;
  protocol::Session session_;
  State state_ = State::starved;
  bool input_ended_ = false;
  bool is_patient_ = true;
  bool awaits_destination_ = false;
  std::size_t read_bytes_;
  std::optional<Duration> received_at_;
  std::size_t undelivered_ = 0;
  std::shared_ptr<LongLine> long_line_;
  std::string failure_;
  Timer retry_;
  Backoff retry_delay_;
};

}  // namespace dedupd::net
