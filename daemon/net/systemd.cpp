#include "net/systemd.hpp"

#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include <cstdlib>

#include "base/errors.hpp"

namespace dedupd::net::systemd {
namespace {

void notify(const std::string& state) {
  sd_notify(0, state.c_str());
}

std::string microseconds(Duration duration) {
  return std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(duration).count());
}

}  // namespace

std::vector<Descriptor> take_sockets() {
  std::vector<Descriptor> sockets;
  const int count = sd_listen_fds(0);
  for (int number = SD_LISTEN_FDS_START; number < SD_LISTEN_FDS_START + count; ++number) {
    if (sd_is_socket(number, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
      throw ConfigError("sockets from systemd must be ListenStream=, with Accept=no");
    sockets.emplace_back(number);
  }
  return sockets;
}

bool is_listening() {
  return std::getenv("NOTIFY_SOCKET") != nullptr;
}

void ready() {
  notify("READY=1");
}

void reloading() {
  notify("RELOADING=1\nMONOTONIC_USEC=" + microseconds(std::chrono::steady_clock::now().time_since_epoch()));
}

void stopping() {
  notify("STOPPING=1");
}

void show_status(const std::string& line) {
  notify("STATUS=" + line);
}

void extend_timeout(Duration more) {
  notify("EXTEND_TIMEOUT_USEC=" + microseconds(more));
}

void show_progress() {
  extend_timeout(std::chrono::minutes(1));
}

std::optional<Duration> watchdog_interval() {
  std::uint64_t timeout = 0;
  if (sd_watchdog_enabled(0, &timeout) <= 0) return std::nullopt;
  return std::chrono::microseconds(timeout / 3);
}

void feed_watchdog() {
  notify("WATCHDOG=1");
}

}  // namespace dedupd::net::systemd
