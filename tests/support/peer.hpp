#pragma once

#include <string>
#include <string_view>

#include "protocol/session.hpp"
#include "support/rig.hpp"

namespace dedupd::test {

/// Filters `default`, keyed by id, and `other`, keyed by n.
struct Daemon {
  explicit Daemon(std::size_t max_line = 100, const engine::FilterOptions& size = sized(1000),
                  unsigned threads = 2);

  Rig rig;
  engine::FilterSet filters;
  protocol::Host host;
};

/// A client of a session, with no socket between them. Each call returns what the session emitted.
class Peer {
 public:
  explicit Peer(Daemon& daemon, const protocol::Dialect& dialect = {}) : session(dialect, daemon.host) {}

  std::string send(std::string_view bytes);
  std::string end(bool clean = true);
  std::string pump();

  /// The replies, each error cut down to its code, with spaces between.
  std::string ask(const std::string& lines);

  protocol::Session session;
  protocol::Session::Need need = protocol::Session::Need::input;
};

protocol::Dialect emitting(config::Emit emit);

}  // namespace dedupd::test
