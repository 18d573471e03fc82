#pragma once

#include <string>

#include "filter/generations.hpp"
#include "key/key_spec.hpp"
#include "store/generation_file.hpp"
#include "store/manifest.hpp"

namespace dedupd::store {

struct Recovered {
  filter::Stamp stamp;            ///< The last moment on record.
  std::uint64_t next_number = 0;  ///< Free for the next save and its journal.
  std::uint64_t journals = 0;
  std::uint64_t journal_bytes = 0;
  /// A journal goes on past its mark. If its sync failed in the last run, Linux has that part in its cache,
  /// but will never write it, and no longer says so. Only a save makes it safe.
  bool has_doubtful_tail = false;
  std::string sync_failure;  ///< If not empty, the journals were read but may not be on disk.
};

/// False if the state was made under another key, but holds no keys. Throws ConfigError if it holds some, and
/// Damage and IoError.
bool check_key(FileSystem& files, const std::string& folder, const Manifest& manifest,
               const key::KeySpec& spec);

/// Loads what a manifest lists into `generations`, and replays the journals on top. It changes no file.
/// Throws Damage and IoError.
Recovered recover(FileSystem& files, const std::string& folder, const Manifest& manifest,
                  filter::Generations& generations, const Progress& progress);

}  // namespace dedupd::store
