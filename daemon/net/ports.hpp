#pragma once

#include <memory>
#include <vector>

#include "net/reception.hpp"

namespace dedupd::net {

using Sockets = std::vector<std::shared_ptr<ListeningSocket>>;

/// The ports for a set of options. A socket that is in `current` or came from systemd is reused; one from
/// systemd that no address names goes to the top listener. Throws ConfigError and IoError.
std::vector<Port> open_ports(Services& services, const config::Options& options,
                             const std::vector<Port>& current, const Sockets& inherited);

void log_port(const Port& port);

}  // namespace dedupd::net
