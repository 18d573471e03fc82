#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dedupd::key {

struct PathPart {
  std::string name;
  bool exact = false;  ///< Was quoted, so it never joins its neighbours into a dotted name.
};

struct Path {
  std::vector<PathPart> parts;
  bool optional = false;

  /// The path as a user writes it, without the `?`.
  [[nodiscard]] std::string text() const;
};

/// Which parts of an event are its key. Paths are kept sorted, so the order they were listed in is lost.
struct KeySpec {
  std::vector<Path> fields;  ///< None for the whole event.
  std::vector<Path> ignored;

  /// One spelling for each meaning: these are stored, and compared at start-up.
  [[nodiscard]] std::string key_text() const;
  [[nodiscard]] std::string ignore_text() const;
  /// Both of those, for messages.
  [[nodiscard]] std::string text() const;
};

/// The value of a `key` setting. Throws ConfigError.
std::vector<Path> parse_key(std::string_view text);

/// The value of an `ignore` setting. Throws ConfigError.
std::vector<Path> parse_ignore(std::string_view text);

std::string describe_key(std::string_view key_text, std::string_view ignore_text);

}  // namespace dedupd::key
