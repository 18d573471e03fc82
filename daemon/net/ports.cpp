#include "net/ports.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/errors.hpp"

namespace dedupd::net {
namespace {

/// `place`, spoken to as `like` is.
config::Address with_scheme(config::Address place, const config::Address& like) {
  place.http = like.http;
  place.tls = like.tls && place.kind == config::Address::Kind::tcp;
  return place;
}

class PortOpener {
 public:
  PortOpener(Services& services, const std::vector<Port>& current, const Sockets& inherited)
      : services_(services), current_(current), inherited_(inherited) {}

  std::shared_ptr<Listener> prepare(const config::ListenerOptions& options) {
    auto listener = std::make_shared<Listener>(options);
    if (options.forward) listener->forward = services_.destinations.route(options.name + ".forward");
    if (options.seen_to) listener->seen_to = services_.destinations.route(options.name + ".seen_to");
    return listener;
  }

  /// A host name may stand for several addresses, of which this machine need not have all.
  void open(const std::shared_ptr<Listener>& listener, const config::Address& address) {
    const std::size_t before = ports_.size();
    std::exception_ptr failure;
    for (const Endpoint& endpoint : resolve(address)) {
      try {
        const config::Address wanted = with_scheme(endpoint.address(), address);
        ports_.push_back({wanted, listener, socket_for(endpoint, *listener)});
      } catch (const IoError&) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (ports_.size() == before) std::rethrow_exception(failure);
  }

  void adopt_the_rest(const std::shared_ptr<Listener>& top) {
    for (const auto& socket : inherited_) {
      if (is_taken(socket)) continue;
      const std::string passed = "systemd passed the socket " + socket->address().text();
      if (!top)
        throw ConfigError(passed +
                          ", which is no listener's address; make dedupd.socket and the settings agree");
      if (!socket->address().is_local() && !top->options.is_guarded()) {
        throw ConfigError(passed +
                          ", which is beyond loopback; guard it with allow, token_file or tls_client_ca");
      }
      config::Address wanted = socket->address();
      wanted.tls = top->tls && wanted.kind == config::Address::Kind::tcp;
      ports_.push_back({wanted, top, socket});
    }
  }

  std::vector<Port> take() { return std::move(ports_); }

 private:
  [[nodiscard]] bool is_taken(const std::shared_ptr<ListeningSocket>& socket) const {
    return std::ranges::find(ports_, socket, &Port::socket) != ports_.end();
  }

  std::shared_ptr<ListeningSocket> socket_for(const Endpoint& endpoint, const Listener& listener) {
    const config::Address place = endpoint.address();
    for (const auto& socket : inherited_) {
      if (socket->address() == place && !is_taken(socket)) return socket;
    }
    for (const Port& port : current_) {
      const bool is_any_port = place.kind == config::Address::Kind::tcp && place.port == 0;
      if (with_scheme(port.wanted, place) != place || is_taken(port.socket)) continue;
      if (!is_any_port || port.listener->options.name == listener.options.name) return port.socket;
    }
    return std::make_shared<ListeningSocket>(services_.loop, endpoint);
  }

  Services& services_;
  const std::vector<Port>& current_;
  const Sockets& inherited_;
  std::vector<Port> ports_;
};

}  // namespace

void log_port(const Port& port) {
  config::Address address = port.wanted;
  address.port = port.socket->address().port;
  const config::ListenerOptions& options = port.listener->options;
  spdlog::info("listening on {} ({}{})", address.text(),
               port.listener->serves_status ? "/metrics, /healthz" : "filter " + options.filter,
               options.forward ? ", forwarding to " + options.forward->text() : "");
}

std::vector<Port> open_ports(Services& services, const config::Options& options,
                             const std::vector<Port>& current, const Sockets& inherited) {
  PortOpener opener(services, current, inherited);
  std::shared_ptr<Listener> top;
  for (const config::ListenerOptions& listener_options : options.listeners) {
    const std::shared_ptr<Listener> listener = opener.prepare(listener_options);
    if (listener_options.name == config::top_listener) top = listener;
    if (listener == top && options.listens_by_default && !inherited.empty()) continue;
    for (const config::Address& address : listener_options.addresses) opener.open(listener, address);
  }
  if (options.daemon.http) {
    const auto status = opener.prepare({.name = "(metrics)", .allow = options.daemon.http_allow});
    status->serves_status = true;
    opener.open(status, *options.daemon.http);
  }
  opener.adopt_the_rest(top);
  return opener.take();
}

}  // namespace dedupd::net
