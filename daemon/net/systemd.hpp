#pragma once

// What the daemon tells systemd. Without systemd, none of it does anything.

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/descriptor.hpp"

namespace dedupd::net::systemd {

/// The listening sockets of socket activation. Throws ConfigError if one is something else.
std::vector<Descriptor> take_sockets();

/// Whether anyone hears the calls below.
bool is_listening();

void ready();
void reloading();
void stopping();
void show_status(const std::string& line);

/// Asks for that much more time to start or stop.
void extend_timeout(Duration more);
/// A load or save is getting on, and must not be timed out.
void show_progress();

/// How often `feed_watchdog` should be called, if at all.
std::optional<Duration> watchdog_interval();
void feed_watchdog();

}  // namespace dedupd::net::systemd
