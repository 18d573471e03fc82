#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "store/file_system.hpp"

namespace dedupd::test {

/// A disk in memory that knows what has been synced. Not thread-safe. A copy shares nothing with it.
class MemoryFiles final : public store::FileSystem {
 public:
  /// What becomes of data and names that were not synced.
  enum class Crash : std::uint8_t { keep, drop, garble };

  MemoryFiles() = default;
  MemoryFiles(const MemoryFiles& other);
  MemoryFiles& operator=(const MemoryFiles&) = delete;

  void crash(Crash kind, std::uint64_t seed);
  [[nodiscard]] std::map<std::string, std::string> contents() const;
  void put(const std::string& path, const std::string& content);

  /// Called before each call that changes the disk, which fails if this returns false.
  std::function<bool(const std::string& call, const std::string& path)> allows;
  std::uint64_t free_space = UINT64_MAX;

  std::unique_ptr<store::File> create(const std::string& path, Use use) override;
  std::unique_ptr<store::File> open(const std::string& path, Use use) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  std::vector<std::string> list(const std::string& folder) override;
  void sync_folder(const std::string& folder) override;
  std::unique_ptr<store::FolderLock> lock_folder(const std::string& folder) override;
  std::uint64_t free_bytes(const std::string& /*folder*/) override { return free_space; }

 private:
  struct Inode {
    std::string data;
    std::string durable;
    std::size_t lost_up_to = 0;  ///< As in Linux, what a failed sync did not write is never written.
  };
  class Handle;
  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  void attempt(const std::string& call, const std::string& path) const;

  Names names_;
  Names durable_names_;
};

}  // namespace dedupd::test
