#pragma once

#include <vector>

#include "cli/command.hpp"
#include "net/client.hpp"

namespace dedupd::cli {

/// `options`, followed by the flags that say how to reach a daemon.
std::vector<Option> with_client_flags(std::vector<Option> options);

/// From those flags and --filter. Throws Failure.
net::ClientOptions client_options(const Arguments& arguments, const std::string& address);

}  // namespace dedupd::cli
