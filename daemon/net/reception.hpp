#pragma once

#include <list>
#include <memory>
#include <vector>

#include "net/connection.hpp"
#include "net/listening_socket.hpp"

namespace dedupd::net {

/// A listening socket, and what its clients get.
struct Port {
  config::Address wanted;  ///< As configured, with the host looked up.
  std::shared_ptr<Listener> listener;
  std::shared_ptr<ListeningSocket> socket;
};

/// Accepts clients at the ports, lets in those who may enter, and owns their connections.
class Reception {
 public:
  explicit Reception(Services& services) : services_(services), pause_(services.loop) {}

  [[nodiscard]] const std::vector<Port>& ports() const { return ports_; }

  /// Connections go on under their old settings, unless their listener is gone.
  void set_ports(std::vector<Port> ports);

  /// Closes the ports and stops the connections.
  void stop();

  void for_each_connection(void (Connection::*action)());

  [[nodiscard]] bool has_connections() const { return !connections_.empty(); }

 private:
  void watch(const Port& port);
  void watch_all();
  bool accept_one(const Port& port);
  [[nodiscard]] bool is_full(const Listener& listener) const;
  void admit(const Port& port, Descriptor client, const Endpoint& peer);

  Services& services_;
  std::vector<Port> ports_;
  std::list<std::shared_ptr<Connection>> connections_;
  std::size_t most_connections_ = 0;
  Timer pause_;
  bool has_warned_of_limit_ = false;
};

}  // namespace dedupd::net
