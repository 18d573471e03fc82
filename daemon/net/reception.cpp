#include "net/reception.hpp"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;

// Monitoring must get through when the daemon is full.
constexpr std::size_t spare_for_status = 8;

/// The connections that leave enough descriptors for state files and destinations.
std::size_t connections_allowed(std::size_t wanted, std::size_t reserved) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, wanted + reserved));
  ::setrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur >= wanted + reserved) return wanted;
  const std::size_t allowed = limit.rlim_cur - std::min<rlim_t>(reserved, limit.rlim_cur - 1);
  spdlog::warn("the limit of {} open files allows {} connections, not max_connections = {}", limit.rlim_cur,
               allowed, wanted);
  return allowed;
}

bool is_allowed(const config::ListenerOptions& options, const Endpoint& peer) {
  const std::optional<config::IpAddress> ip = peer.ip();
  return !ip || options.allow.empty() ||
         std::ranges::any_of(options.allow, [&](const config::Network& n) { return n.contains(*ip); });
}

/// Says why, if the client can be expected to understand.
void refuse(const Port& port, const Descriptor& client, const std::string& reason, const char* http_status) {
  port.listener->note_stranger(reason);
  if (!port.wanted.http && emits_events(port.listener->options.emit)) reset_on_close(client.get(), true);
  if (port.wanted.tls || (port.listener->forward && !port.wanted.http)) return;
  const std::string line =
      port.wanted.http
          ? fmt::format("HTTP/1.1 {}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", http_status)
          : "error denied: " + reason + "\n";
  ::send(client.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

}  // namespace

void Reception::set_ports(std::vector<Port> ports) {
  ports_ = std::move(ports);
  const std::size_t reserved =
      24 + spare_for_status + 4 * services_.host.filters.all().size() + 3 * ports_.size();
  most_connections_ = connections_allowed(services_.options.max_connections, reserved);
  watch_all();
  for (const auto& connection : connections_) {
    const auto is_its_own = [&](const Port& port) {
      return port.listener->options.name == connection->listener().options.name;
    };
    if (std::ranges::none_of(ports_, is_its_own)) connection->stop();
  }
}

void Reception::watch_all() {
  for (const Port& port : ports_) watch(port);
}

void Reception::watch(const Port& port) {
  port.socket->when_client_waits([this, &port] {
    try {
      for (int taken = 0; taken < 64; ++taken) {
        // A sender that reads no replies would not notice a refusal, so it is left in the kernel's queue.
        if (is_full(*port.listener) && port.listener->forward) throw IoError("max_connections is reached");
        if (!accept_one(port)) break;
      }
      watch(port);
    } catch (const IoError& error) {
      if (!std::exchange(has_warned_of_limit_, true))
        spdlog::warn("{}; new clients have to wait", error.what());
      pause_.start(50ms, [this] { watch_all(); });
    }
  });
}

bool Reception::is_full(const Listener& listener) const {
  return connections_.size() >= most_connections_ + (listener.serves_status ? spare_for_status : 0);
}

bool Reception::accept_one(const Port& port) {
  Endpoint peer;
  std::optional<Descriptor> client = port.socket->accept(peer);
  if (!client) return false;
  if (!is_allowed(port.listener->options, peer)) {
    ++services_.refused_connections;
    refuse(port, *client, peer.address().host + " is not in allow", "403 Forbidden");
  } else if (is_full(*port.listener) && !port.listener->forward) {
    ++services_.refused_connections;
    refuse(port, *client, "max_connections is reached", "503 Service Unavailable");
  } else {
    admit(port, std::move(*client), peer);
  }
  return true;
}

void Reception::admit(const Port& port, Descriptor client, const Endpoint& peer) {
  const bool administers = !peer.ip() && is_administrator(client.get());
  const std::optional<TlsContext>& tls = port.listener->tls;
  auto stream = std::make_unique<Stream>(services_.loop, std::move(client),
                                         tls && port.wanted.tls ? tls->accept() : nullptr);
  const auto place = connections_.emplace(connections_.end());
  const auto on_closed = [this, place] {
    connections_.erase(place);
    services_.connections = connections_.size();
  };
  const auto make_connection = port.wanted.http ? make_http_connection : make_line_connection;
  *place = make_connection({services_, port.listener, std::move(stream), administers, on_closed});
  services_.connections = connections_.size();
  (*place)->wake();
}

void Reception::stop() {
  pause_.cancel();
  for (const Port& port : std::exchange(ports_, {})) {
    port.socket->when_client_waits([] {});  // A socket from systemd outlives its port.
    // Those in the queue may have sent events already. Under systemd the queue outlives us.
    try {
      for (int taken = 0;
           taken < SOMAXCONN && port.listener->forward && !port.socket->is_inherited() && accept_one(port);
           ++taken) {
      }
    } catch (const IoError& error) {
      spdlog::warn("{}", error.what());
    }
  }
  for_each_connection(&Connection::stop);
}

void Reception::for_each_connection(void (Connection::*action)()) {
  for (const auto& connection : connections_) std::invoke(action, connection);
}

}  // namespace dedupd::net
