#include "net/server.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "base/errors.hpp"
#include "config/environment.hpp"
#include "engine/upkeep.hpp"
#include "net/status.hpp"
#include "net/systemd.hpp"

namespace dedupd::net {

using namespace std::chrono_literals;

Server::Server(ReadOptions read_options, const Clock& clock, store::FileSystem& files)
    : read_options_(std::move(read_options)),
      options_(read_options_()),
      environment_(config::make_environment(options_.daemon, clock, files)),
      host_{environment_, filters_, options_.daemon.max_line, options_.daemon.transaction_timeout,
            [this] { reload(); }},
      signals_(loop_, {SIGTERM, SIGINT, SIGHUP}, [this](int number) { on_signal(number); }),
      services_(loop_, host_, options_.daemon),
      reception_(services_),
      sweep_timer_(loop_),
      watchdog_timer_(loop_) {
  environment_.on_progress = systemd::show_progress;
  for (Descriptor& socket : systemd::take_sockets())
    inherited_.push_back(std::make_shared<ListeningSocket>(loop_, std::move(socket)));
  systemd::show_status("loading the state");
  add_filters(options_.filters);
  apply_listeners(options_);
}

Server::~Server() = default;

void Server::apply_listeners(const config::Options& options) {
  std::vector<Port> ports = open_ports(services_, options, reception_.ports(), inherited_);
  for (const Port& port : ports) {
    const Listener& listener = *port.listener;
    const std::shared_ptr<engine::Filter> filter = filters_.find(listener.options.filter);
    const config::ListenerOptions& wanted = listener.options;
    if (wanted.forward)
      services_.destinations.point(*listener.forward, *wanted.forward, wanted.forward_tls, filter);
    if (wanted.seen_to)
      services_.destinations.point(*listener.seen_to, *wanted.seen_to, wanted.forward_tls, filter);
  }
  services_.destinations.report_orphans();
  std::ranges::for_each(ports, log_port);
  reception_.set_ports(std::move(ports));
}

/// Runs as an errand, so that clients are served while new filters load.
void Server::reload() {
  systemd::reloading();
  std::vector<engine::FilterOptions> running;
  for (const auto& filter : filters_.all()) running.push_back(filter->options());
  try {
    // First, since logrotate is waiting for this even if the settings are bad.
    loop_.call([&] { try_each(services_.destinations.all(), &Destination::reopen); });
    const config::Options wanted = read_options_();
    add_filters(wanted.filters);
    loop_.call([&] {
      if (stopping_) throw ConfigError("dedupd is stopping");
      apply_listeners(wanted);
    });
    warn_of_unapplied(wanted);
    close_filters_but(wanted.filters);
  } catch (const Failure& failure) {
    spdlog::error("the reload failed, and the old settings stay: {}", failure.what());
    close_filters_but(running);
    systemd::ready();
    throw;
  }
  spdlog::info("reloaded");
  systemd::ready();
}

void Server::add_filters(const std::vector<engine::FilterOptions>& wanted) {
  std::vector<std::shared_ptr<engine::Filter>> added;
  for (engine::FilterOptions options : wanted) {
    if (filters_.find(options.name)) continue;
    options.folder = options_.daemon.state_dir + "/" + options.name;
    added.push_back(std::make_shared<engine::Filter>(options, environment_));
    log_filter(*added.back());
  }
  for (const auto& filter : added) filters_.add(filter);
}

void Server::close_filters_but(const std::vector<engine::FilterOptions>& wanted) {
  for (const auto& filter : filters_.all()) {
    const std::string& name = filter->options().name;
    if (std::ranges::count(wanted, name, &engine::FilterOptions::name) > 0) continue;
    filters_.remove(name);
    try {
      filter->close();
    } catch (const IoError& error) {
      spdlog::error("filter {} is removed, and may have lost its latest keys: {}", name, error.what());
    }
  }
}

void Server::warn_of_unapplied(const config::Options& wanted) const {
  config::DaemonOptions daemon = wanted.daemon;
  daemon.http = options_.daemon.http;
  daemon.http_allow = options_.daemon.http_allow;
  if (daemon != options_.daemon) spdlog::warn("the changed daemon settings apply at the next restart");
  for (const engine::FilterOptions& filter : wanted.filters) {
    const engine::FilterOptions& running = filters_.find(filter.name)->options();
    if (running.key.text() != filter.key.text()) {
      spdlog::warn("filter {}: its key stays '{}'; another needs a stop and, if keys are stored: {}",
                   filter.name, running.key.text(), store::reset_command(running.folder));
    }
    const bool is_same = running.shape == filter.shape && running.persistence == filter.persistence &&
                         running.snapshot_interval == filter.snapshot_interval;
    if (!is_same) spdlog::warn("filter {}: its changed settings apply at the next restart", filter.name);
  }
}

void Server::on_signal(int number) {
  if (number != SIGHUP) {
    stopping_ = true;
  } else if (!stopping_) {
    const auto reload_quietly = [this] {
      try {
        reload();
      } catch (const Failure& failure) {
        spdlog::debug("{}", failure.what());  // It is logged, and nobody waits for an answer.
      }
    };
    services_.errands.run(reload_quietly, nullptr);
  }
}

void Server::sweep() {
  reception_.for_each_connection(&Connection::sweep);
  services_.destinations.drop_unused();
  if (systemd::is_listening() && !stopping_) {
    if (std::string status = describe_status(filters_); status != status_)
      systemd::show_status(status_ = std::move(status));
  }
  sweep_timer_.start(1s, [this] { sweep(); });
}

/// Gets through only if the loop turns, the workers take tasks, and no filter is stuck in a batch.
void Server::feed_watchdog(Duration interval) {
  environment_.workers.for_each(environment_.workers.threads(), [](std::size_t) {});
  for (const auto& filter : filters_.all()) filter->stats();
  systemd::feed_watchdog();
  watchdog_timer_.start(interval, [this, interval] { feed_watchdog(interval); });
}

void Server::finish_what_was_read() {
  systemd::extend_timeout(options_.daemon.stop_timeout + 60s);
  reception_.stop();
  Timer patience(loop_);
  patience.start(options_.daemon.stop_timeout, [] {});
  loop_.run_until([&] {
    return !patience.is_running() ||
           (!reception_.has_connections() && services_.destinations.have_delivered_all());
  });
  // What is left is bounded: those connections take no more input, and wait for nobody.
  reception_.for_each_connection(&Connection::hurry);
  loop_.run_until([&] {
    return !reception_.has_connections() && services_.errands.is_idle() && services_.dispatcher.is_idle();
  });
}

void Server::run() {
  {
    const engine::Upkeep upkeep(filters_);
    sweep();
    if (const std::optional<Duration> interval = systemd::watchdog_interval()) feed_watchdog(*interval);
    systemd::ready();
    spdlog::info("ready");
    loop_.run_until([&] { return stopping_; });
    systemd::stopping();
    spdlog::info("stopping");
    finish_what_was_read();
  }
  std::exception_ptr failure;
  try {
    services_.destinations.keep_undelivered();
  } catch (const IoError& error) {
    failure = std::make_exception_ptr(IoError(std::string("undelivered events are lost: ") + error.what()));
  }
  try_each(filters_.all(), &engine::Filter::close);
  if (failure) std::rethrow_exception(failure);
  spdlog::info("stopped");
}

}  // namespace dedupd::net
