#include "net/listener.hpp"

#include <spdlog/spdlog.h>

#include <utility>

namespace dedupd::net {

Listener::Listener(config::ListenerOptions listener_options) : options(std::move(listener_options)) {
  if (!options.token_file.empty()) token.emplace(protocol::read_token_file(options.token_file));
  if (!options.tls.certificate.empty()) tls.emplace(TlsContext::Side::server, options.tls);
  if (options.forward_tls != config::TlsFiles{}) {
    [[maybe_unused]] const TlsContext loads(TlsContext::Side::client, options.forward_tls);
  }
}

protocol::Dialect Listener::dialect() const {
  return {.filter = options.filter,
          .input = options.input,
          .emit = options.emit,
          .read_only = options.read_only,
          .keeps_dropped = options.seen_to.has_value(),
          .has_commands = options.input == engine::Input::json && !emits_events(options.emit),
          .token = token};
}

void Listener::note_stranger(const std::string& reason) {
  if (std::exchange(has_warned_of_stranger, true)) return;
  spdlog::warn("listener {} turned a client away: {}; further ones are counted, but not logged", options.name,
               reason);
}

}  // namespace dedupd::net
