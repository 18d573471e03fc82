#pragma once

#include <functional>
#include <optional>
#include <string>

#include "config/options.hpp"
#include "engine/environment.hpp"
#include "engine/filter_set.hpp"
#include "protocol/token.hpp"

namespace dedupd::protocol {

/// What all sessions of a daemon share.
struct Host {
  engine::Environment& environment;
  engine::FilterSet& filters;
  std::size_t max_line = 0;
  Duration transaction_timeout{};
  std::function<void()> reload;  ///< Waits until it is done. Throws Failure.
};

/// How one session's lines are read and answered.
struct Dialect {
  std::string filter = "default";
  engine::Input input = engine::Input::json;
  config::Emit emit = config::Emit::verdicts;
  bool read_only = false;
  bool keeps_dropped = false;
  bool has_commands = true;
  bool is_administrator = false;
  std::optional<Token> token;  ///< Must come first, as `auth TOKEN`.
};

}  // namespace dedupd::protocol
