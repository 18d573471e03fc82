#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fingerprint.hpp"
#include "store/file_system.hpp"

namespace dedupd::store {

/// Lines that a stop could not deliver, and the keys to record once they are.
template <class Text>
struct Undelivered {
  Text lines;
  std::vector<Fingerprint> keys;
};

/// Replaces folder/name, atomically and durably. Throws IoError.
void write_undelivered(FileSystem& files, const std::string& folder, const std::string& name,
                       const std::vector<Undelivered<std::string_view>>& parts);

/// Throws Damage and IoError.
std::vector<Undelivered<std::string>> read_undelivered(FileSystem& files, const std::string& path);

}  // namespace dedupd::store
