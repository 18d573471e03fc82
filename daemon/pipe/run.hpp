#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "net/client.hpp"

namespace dedupd::pipe {

struct Options {
  std::vector<std::string> files;
  std::string output;  ///< Empty for standard output.
  config::Target settings;
  bool has_key = false;   ///< The user gave `key` or `ignore`.
  bool has_size = false;  ///< The user gave `capacity` or `m`.
  bool dry_run = false;
  std::optional<net::ClientOptions> connect;
};

/// All of `dedupd pipe`: reads, parses and writes at once, on the engine's workers. Throws Failure.
void run(Options options);

}  // namespace dedupd::pipe
