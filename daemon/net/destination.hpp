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
  /// For a stop: gives up, and hands back what is not delivered.
  virtual std::vector<Parcel> take_undelivered() = 0;
  [[nodiscard]] virtual std::size_t backlog_bytes() const = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_away() const { return away_; }
  [[nodiscard]] bool wants_more() const { return !away_ && backlog_bytes() < (8U << 20U); }

  /// Calls back once, when `wants_more` or `is_away` may have changed.
  void when_changed(Callback callback) { waiters_.push_back(std::move(callback)); }

 protected:
  /// Logs going away and coming back; `failure` is empty for being there. Wakes the waiters.
  void report(Loop& loop, const std::string& failure);

 private:
  std::string name_;
  bool away_ = false;
  std::vector<Callback> waiters_;
};

/// Throws ConfigError for unusable certificates.
std::shared_ptr<Destination> make_socket_destination(Loop& loop, Dispatcher& dispatcher,
                                                     const config::Address& address,
                                                     const config::TlsFiles& tls);
std::shared_ptr<Destination> make_file_destination(Loop& loop, Dispatcher& dispatcher,
                                                   const config::Address& address);

}  // namespace dedupd::net
