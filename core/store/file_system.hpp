#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace dedupd::store {

/// Stored state that must be neither loaded nor overwritten.
struct Damage : IoError {
  Damage(const std::string& path, const std::string& what);
};

/// Threads may use one file at once. Every call throws IoError on failure.
class File {
 public:
  virtual ~File() = default;
  /// Fills `into`, short only at the end of the file.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into) = 0;
  /// Writes `head` and then `body`. After a failure any proper prefix may have been written.
  virtual void write(std::uint64_t offset, std::string_view head, std::string_view body) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
  virtual std::uint64_t size() = 0;
};

/// Held for as long as a folder is in use.
class FolderLock {
 public:
  virtual ~FolderLock() = default;
};

/// All the disk access of the store, so that tests can crash and fail it. Calls throw IoError.
class FileSystem {
 public:
  /// `bulk` files are written or read once, in blocks that are aligned in memory and in the file to
  /// `bulk_alignment`. Only for `appending` is a file that exists opened for writing.
  enum class Use : std::uint8_t { general, bulk, appending };
  static constexpr std::size_t bulk_alignment = 4096;

  virtual ~FileSystem() = default;
  /// Creates or empties a file that only its owner can read.
  virtual std::unique_ptr<File> create(const std::string& path, Use use) = 0;
  virtual std::unique_ptr<File> open(const std::string& path, Use use) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& path) = 0;
  /// The names in a folder; none if it does not exist.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual void sync_folder(const std::string& folder) = 0;
  /// Creates the folder if need be, private to its owner. Fails if another process has locked it.
  virtual std::unique_ptr<FolderLock> lock_folder(const std::string& folder) = 0;
  virtual std::uint64_t free_bytes(const std::string& folder) = 0;
};

FileSystem& posix_file_system();

/// Puts `content` at folder/name durably, and all at once or not at all.
void replace_file(FileSystem& files, const std::string& folder, const std::string& name,
                  std::string_view content);

}  // namespace dedupd::store
