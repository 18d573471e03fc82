#pragma once

#include <array>
#include <memory>
#include <optional>

#include "config/options.hpp"
#include "net/destinations.hpp"
#include "net/dispatcher.hpp"
#include "net/tls.hpp"
#include "protocol/dialect.hpp"

namespace dedupd::net {

/// Times from reading a batch to having its verdicts.
struct LatencyHistogram {
  static constexpr std::array<double, 10> bounds_seconds{1e-5, 5e-5, 1e-4, 5e-4, 1e-3,
                                                         5e-3, 0.01, 0.05, 0.25, 1};
  std::array<std::uint64_t, bounds_seconds.size() + 1> counts{};
  double sum_seconds = 0;

  void add(Duration latency) {
    const double seconds = in_seconds(latency);
    ++counts[static_cast<std::size_t>(std::ranges::lower_bound(bounds_seconds, seconds) -
                                      bounds_seconds.begin())];
    sum_seconds += seconds;
  }
};

/// What the connections of a daemon share.
struct Services {
  Services(Loop& event_loop, protocol::Host& protocol_host, const config::DaemonOptions& daemon_options)
      : loop(event_loop),
        host(protocol_host),
        options(daemon_options),
        dispatcher(loop),
        errands(loop),
        destinations(loop, dispatcher, host.environment.files, options.state_dir) {}

  [[nodiscard]] Duration now() const { return host.environment.clock.steady(); }
  [[nodiscard]] Budget& memory() const { return host.environment.buffer_memory; }
  /// The second half of the budget is kept for long lines and claims.
  [[nodiscard]] bool memory_is_tight() const { return memory().available() < memory().limit() / 2; }

  Loop& loop;
  protocol::Host& host;
  const config::DaemonOptions& options;
  Budget long_line_disk{4 * LongLine::longest};
  Dispatcher dispatcher;
  Background errands;
  Destinations destinations;
  LatencyHistogram latency;
  std::function<void(class MetricsPage&)> add_metrics;
  std::size_t connections = 0;
  std::uint64_t refused_connections = 0;
};

/// A listener's settings, with its files read and its destinations open. A connection keeps the one that it
/// was accepted under.
struct Listener {
  config::ListenerOptions options;
  bool serves_status = false;  ///< It answers /metrics and /healthz, and takes no events.
  std::optional<protocol::Token> token;
  std::optional<TlsContext> tls;
  std::shared_ptr<Route> forward;
  std::shared_ptr<Route> seen_to;
  bool has_warned_of_deaf_sender = false;
  bool has_warned_of_stranger = false;

  /// Reads the token and the certificates. Throws ConfigError.
  explicit Listener(config::ListenerOptions listener_options);

  [[nodiscard]] protocol::Dialect dialect() const;

  /// Logs the first client that is turned away, so that a mistake shows and a flood does not.
  void note_stranger(const std::string& reason);
};

}  // namespace dedupd::net
