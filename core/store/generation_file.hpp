#pragma once

#include <functional>
#include <string>

#include "filter/bloom.hpp"
#include "store/file_system.hpp"

namespace dedupd::store {

/// Told of each block of bytes that a load or save has got through.
using Progress = std::function<void(std::uint64_t bytes)>;

/// The size of the file for an array of that many bytes.
std::uint64_t generation_file_bytes(std::uint64_t array_bytes);

/// Writes and syncs an array, which may be taking keys meanwhile. Returns the checksum. Throws IoError.
std::uint64_t write_bits(FileSystem& files, const std::string& path, const filter::BitArray& bits,
                         const Progress& progress);

/// Fills an array that is not shared yet. Throws Damage and IoError.
void read_bits(FileSystem& files, const std::string& path, const filter::BitArray& bits,
               std::uint64_t checksum, const Progress& progress);

}  // namespace dedupd::store
