#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/filter_set.hpp"
#include "net/ports.hpp"
#include "net/reception.hpp"

namespace dedupd::net {

/// The daemon: loads the filters, serves, reloads and stops.
class Server {
 public:
  /// Reads the settings, at the start and at each reload. Throws ConfigError.
  using ReadOptions = std::function<config::Options()>;

  /// Loads the state and opens the listeners. Throws Failure.
  Server(ReadOptions read_options, const Clock& clock, store::FileSystem& files);
  ~Server();

  /// Serves until SIGTERM or SIGINT, finishes what was read, and saves. Throws IoError if that loses
  /// anything.
  void run();

 private:
  void add_filters(const std::vector<engine::FilterOptions>& wanted);
  void close_filters_but(const std::vector<engine::FilterOptions>& wanted);
  void apply_listeners(const config::Options& options);
  void reload();
  void warn_of_unapplied(const config::Options& wanted) const;
  void on_signal(int number);
  void sweep();
  void feed_watchdog(Duration interval);
  void finish_what_was_read();

  ReadOptions read_options_;
  const config::Options options_;  ///< As at the start.
  engine::Environment environment_;
  engine::FilterSet filters_;
  protocol::Host host_;
  Loop loop_;
  Signals signals_;
  Sockets inherited_;
  Services services_;
  Reception reception_;
  Timer sweep_timer_;
  Timer watchdog_timer_;
  std::string status_;
  bool stopping_ = false;
};

}  // namespace dedupd::net
