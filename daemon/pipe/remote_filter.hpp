#pragma once

#include <span>
#include <string>

#include "engine/batch.hpp"
#include "net/client.hpp"

namespace dedupd::pipe {

/// A daemon's filter, seen through one connection that is made again whenever it is lost.
class RemoteFilter {
 public:
  /// Throws Failure if the daemon is not there to begin with.
  RemoteFilter(net::ClientOptions options, engine::Input input);

  [[nodiscard]] const key::KeySpec& key() const { return key_; }
  [[nodiscard]] double error_rate() const { return error_rate_; }
  [[nodiscard]] Duration window() const { return window_; }

  /// Appends an event as the daemon is to get it.
  void encode(std::string_view line, std::string& out) const;

  /// Gives `events`, which have no fault of their own, verdicts inside a transaction, and begins one if need
  /// be. False if the connection was lost or the transaction had expired: its claims are then gone.
  bool claim(const engine::Batch& batch, std::span<engine::Event* const> events);

  /// False if the claims were not recorded, or if that is not known.
  bool commit() { return end_transaction("commit"); }
  void rollback() { end_transaction("rollback"); }

  /// Records encoded events that are delivered already. False if the daemon could not.
  bool add(std::string_view lines);

 private:
  std::string_view exchange(std::string_view lines, std::size_t count);
  bool end_transaction(const std::string& command);
  void reconnect(const net::Disconnected& cause);

  net::Client client_;
  engine::Input input_;
  key::KeySpec key_;
  double error_rate_ = 0;
  Duration window_{};
  bool in_transaction_ = false;
  std::string request_;
};

}  // namespace dedupd::pipe
