#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "base/fingerprint.hpp"
#include "filter/timeline.hpp"
#include "store/file_system.hpp"

namespace dedupd::store {

enum class RecordKind : std::uint32_t {
  roster = 1,  ///< The body is an encoded Roster.
  keys = 2,    ///< The body is fingerprints.
  events = 3,  ///< The body is lines. Only in a file of undelivered events.
};

struct Record {
  RecordKind kind = RecordKind::keys;
  std::uint64_t generation = 0;
  filter::Stamp stamp;
  std::string_view body;

  /// The body of a `keys` record.
  [[nodiscard]] std::span<const Fingerprint> keys() const {
    return {reinterpret_cast<const Fingerprint*>(body.data()), body.size() / sizeof(Fingerprint)};
  }
};

inline std::string_view as_body(std::span<const Fingerprint> keys) {
  return {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()};
}

/// A new file of checksummed records. One thread at a time appends; any may sync. Calls throw IoError.
class Journal {
 public:
  Journal(FileSystem& files, const std::string& folder, const std::string& name);

  /// After a failure the record does not count, and the next one takes its place.
  void append(const Record& record);

  /// Once this has failed it always does: the kernel may have dropped the pages it could not write.
  void sync();

  /// Syncs, and notes in the header how far, which is how a reader tells damage from a torn tail.
  void sync_and_mark();

  /// Durably removes the record that was appended last. If it cannot be sure of that, it does its best to
  /// keep the record instead, and returns false.
  bool retract(const Record& last);

  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] std::uint64_t unsynced_bytes() const {
    return length_ - std::min(length_.load(), synced_.load());
  }

 private:
  std::unique_ptr<File> file_;
  std::atomic<std::uint64_t> length_;
  bool has_leftovers_ = false;
  std::atomic<std::uint64_t> synced_;
  std::mutex sync_mutex_;
  std::uint64_t marked_;
  std::string sync_failure_;
};

struct JournalExtent {
  std::uint64_t marked = 0;  ///< This much is known to be on disk.
  std::uint64_t end = 0;     ///< Of the last whole record.
};

/// Calls `visit` for each record up to the end or a torn tail; a body lasts for that call. Throws Damage
/// and IoError.
JournalExtent read_journal(File& file, const std::string& path,
                           const std::function<void(const Record&)>& visit);

}  // namespace dedupd::store
