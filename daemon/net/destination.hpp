#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/options.hpp"
#include "net/parcel.hpp"

namespace dedupd::net {

/// Where `forward` or `seen_to` sends events. It keeps trying until each parcel is delivered, in order.
class Destination {
 public:
  explicit Destination(std::string name) : name_(std::move(name)) {}
  virtual ~Destination() = default;

  /// The parcel holds whole lines.
  virtual void send(Parcel parcel) = 0;
  /// For SIGHUP: opens a file afresh, or reads certificates again. Throws ConfigError.
  virtual void reopen() = 0;
  /// Breaks off what it is sending, and hands back all that is not delivered.
  virtual std::vector<Parcel> take_undelivered() = 0;
  [[nodiscard]] virtual std::size_t backlog_bytes() const = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_away() const { return away_; }
  [[nodiscard]] bool wants_more() const { return !away_ && backlog_bytes() < (8U << 20U); }

  /// Calls back once, when `wants_more` or `is_away` may have changed.
  void when_changed(Callback callback) { waiters_.push_back(std::move(callback)); }

  void wake_waiters(Loop& loop);

 protected:
  /// Logs going away and coming back; `failure` is empty for being there. Wakes the waiters.
  void report(Loop& loop, const std::string& failure);

 private:
  std::string name_;
  bool away_ = false;
  std::vector<Callback> waiters_;
};

/// Where one listener's `forward` or `seen_to` leads now. Its connections follow a reload.
struct Route {
  std::string origin;
  std::shared_ptr<Destination> destination;
};

/// Throws ConfigError for unusable certificates.
std::shared_ptr<Destination> make_socket_destination(Loop& loop, Dispatcher& dispatcher,
                                                     const config::Address& address,
                                                     const config::TlsFiles& tls);
std::shared_ptr<Destination> make_file_destination(Loop& loop, Dispatcher& dispatcher,
                                                   const config::Address& address);

}  // namespace dedupd::net
