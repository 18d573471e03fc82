#pragma once

#include <functional>

#include "config/options.hpp"
#include "net/destinations.hpp"
#include "net/dispatcher.hpp"
#include "net/latency_histogram.hpp"
#include "protocol/dialect.hpp"

namespace dedupd::net {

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
  [[nodiscard]] bool memory_is_spent() const { return memory().available() == 0; }

  Loop& loop;
  protocol::Host& host;
  const config::DaemonOptions& options;
  Budget long_line_disk{4 * LongLine::longest};
  Budget sure_gzip_requests{32};  ///< So many are taken even while memory is tight.
  Dispatcher dispatcher;
  Background errands;
  Destinations destinations;
  LatencyHistogram latency;
  std::function<void(class MetricsPage&)> add_metrics;
  std::size_t connections = 0;
  std::uint64_t refused_connections = 0;
};

}  // namespace dedupd::net
