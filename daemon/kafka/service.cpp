#include "kafka/service.hpp"

#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "config/environment.hpp"
#include "kafka/member.hpp"
#include "net/metrics_page.hpp"
#include "net/ports.hpp"
#include "net/systemd.hpp"

namespace dedupd::kafka {
namespace {

void add_metrics(net::MetricsPage& page, Progress& progress) {
  page.single("kafka_working", "1 while the member is in its group, with its filters rebuilt.",
              progress.is_working.load());
  page.single("kafka_transactions_total", "Transactions committed.", progress.transactions.load());
  page.single("kafka_setbacks_total", "Failures after which the member tried again.",
              progress.setbacks.load());
  page.single("kafka_unjudged_total", "Records passed on unjudged, tombstones included.",
              progress.unjudged.load());
  page.single("kafka_rebuilt_keys_total", "Keys read from the changelog.", progress.rebuilt_keys.load());
  page.single("kafka_rebuild_remaining_offsets", "Offsets of the changelog still to be read.",
              progress.rebuild_remaining.load());
  page.family("kafka_lag_offsets", "Offsets of an assigned partition still to be read.");
  const std::scoped_lock lock(progress.mutex);
  for (const auto& [place, lag] : progress.lag) {
    page.sample(
        net::label("topic", place.first) + "," + net::label("partition", std::to_string(place.second)), lag);
  }
}

}  // namespace

void serve(const config::MemberOptions& options) {
  const config::DaemonOptions& daemon = options.daemon;
  engine::Environment environment = config::make_environment(daemon);
  environment.on_progress = net::systemd::show_progress;
  engine::FilterSet filters;
  Progress progress;
  net::Loop loop;
  protocol::Host host{environment, filters};
  net::Services services(loop, host, daemon);
  services.add_metrics = [&](net::MetricsPage& page) { add_metrics(page, progress); };
  net::Reception reception(services);
  reception.set_ports(net::open_ports(services, {.daemon = daemon}, {}, {}));
  for (const net::Port& port : reception.ports()) net::log_port(port);

  std::stop_source stop;
  net::Timer patience(loop);
  const net::Signals signals(loop, {SIGTERM, SIGINT, SIGHUP}, [&](int number) {
    if (number == SIGHUP || !stop.request_stop()) return;
    net::systemd::stopping();
    spdlog::info("stopping");
    // librdkafka may wait long for a broker that is away. Dying is as safe as stopping.
    patience.start(daemon.stop_timeout, [] {
      spdlog::warn("stopped without leaving the group, at stop_timeout");
      std::_Exit(0);
    });
  });
  bool has_ended = false;
  std::packaged_task<void()> member(
      [&] { run_member(options, environment, filters, progress, stop.get_token()); });
  std::future<void> outcome = member.get_future();
  const std::jthread thread([&] {
    member();
    loop.post([&] { has_ended = true; });
  });
  net::systemd::ready();
  loop.run_until([&] { return has_ended; });
  outcome.get();
  spdlog::info("stopped");
}

}  // namespace dedupd::kafka
