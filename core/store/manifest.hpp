#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filter/shape.hpp"
#include "filter/timeline.hpp"
#include "key/secret.hpp"
#include "store/file_system.hpp"

namespace dedupd::store {

inline constexpr unsigned format_version = 1;

/// The live generations. A journal records a new roster whenever one is opened, sealed or dropped.
struct Roster {
  std::vector<filter::GenerationInfo> generations;
  std::uint64_t next_id = 1;
};

std::string encode(const Roster& roster);
/// Throws Damage, naming `path`.
Roster decode_roster(std::string_view text, const std::string& path);

/// The file that holds a generation's bits.
struct SavedBits {
  std::uint64_t save = 0;  ///< The save that wrote it.
  std::uint64_t checksum = 0;
  std::uint64_t keys = 0;  ///< The file holds at least the first this many keys.
};

/// What the last completed save left.
struct Manifest {
  key::Secret secret;
  std::string key;
  std::string ignore;
  std::uint64_t save = 0;    ///< Journals from this number on hold what happened since.
  bool has_journal = false;  ///< The journal with exactly that number must exist.
  filter::Stamp stamp;
  Roster roster;
  std::map<std::uint64_t, SavedBits> bits;  ///< By generation; an empty generation has no file.
};

/// Nothing if the folder holds no state. Throws Damage and IoError.
std::optional<Manifest> read_manifest(FileSystem& files, const std::string& folder);

void write_manifest(FileSystem& files, const std::string& folder, const Manifest& manifest);

/// The command that moves a filter's folder aside.
std::string reset_command(const std::string& folder);

}  // namespace dedupd::store
