#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/options.hpp"

namespace dedupd::config {

enum class Scope : std::uint8_t { filter, listener, daemon, kafka };

/// What the settings of one section are applied to.
struct Target {
  engine::FilterOptions filter;
  ListenerOptions listener;
  DaemonOptions daemon;
  KafkaOptions kafka;
};

/// The file parser, the flags, --help, check-config, the man page and docs/settings.md all come from these.
struct Setting {
  std::string_view name;
  Scope scope;
  std::string_view type;           ///< A placeholder such as SIZE, or choices as a|b.
  std::string_view default_value;  ///< Empty if there is none, or if it is worked out.
  std::string_view help;
  void (*apply)(Target& target, std::string_view value);  ///< Throws ConfigError.
  bool repeats = false;

  /// Its value may be a secret, and is never shown.
  [[nodiscard]] bool is_secret() const { return name == "rdkafka"; }

  /// The name on a command line, without dashes in front.
  [[nodiscard]] std::string flag() const;
};

std::span<const Setting> all_settings();

/// Whether `dedupd kafka` has a use for it.
bool is_for_member(const Setting& setting);

/// Null if there is none.
const Setting* find_setting(std::string_view name);

}  // namespace dedupd::config
