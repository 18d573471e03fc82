#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace dedupd::config {

struct Assignment {
  const Setting* setting = nullptr;
  std::string value;
  std::string origin;  ///< FILE:LINE, or the flag; for messages.

  /// The value, less any secret.
  [[nodiscard]] std::string shown_value() const;
  /// The same, in the quotes that it needs in a file.
  [[nodiscard]] std::string quoted_value() const;
};

/// Settings as they were typed.
struct Section {
  std::optional<Scope> scope;  ///< None for the settings above the first section, which have every scope.
  std::string name;
  std::string origin;
  std::vector<Assignment> assignments;

  [[nodiscard]] bool has(std::string_view setting) const;
  [[nodiscard]] bool covers(Scope wanted) const { return scope.value_or(wanted) == wanted; }
};

/// The top section is first, and always there.
using Sections = std::vector<Section>;

/// Reads INI text; `path` is for messages. Throws ConfigError.
Sections parse_config(std::string_view text, const std::string& path);

/// Reads the file, if `path` names one, and lets the flags beat its top section. Throws ConfigError.
Sections gather_settings(const std::string& path, const std::vector<Assignment>& flags);

}  // namespace dedupd::config
