#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "filter/generations.hpp"
#include "filter/timeline.hpp"
#include "key/key_spec.hpp"
#include "store/generation_file.hpp"
#include "store/journal.hpp"
#include "store/manifest.hpp"
#include "store/persistence.hpp"

namespace dedupd::store {

/// A filter's memory, and the mutex that lets one batch at a time change it.
struct LiveState {
  std::mutex mutex;
  filter::Generations generations;
  filter::Timeline timeline;
};

struct StoreOptions {
  std::string folder;
  Persistence persistence = Persistence::journal;
  Duration snapshot_interval = Duration::max();
};

struct StoreStatus {
  bool failing = false;
  std::uint64_t journal_bytes = 0;
  Duration journal_lag{};  ///< How long the oldest record that is not on disk has waited.
  std::uint64_t failed_saves = 0;
};

/// Keeps one filter's folder in step with its memory. "Locked" functions need the state's mutex held;
/// the others take it briefly, and wait for the disk without it.
class Store {
 public:
  /// Locks the folder. Throws IoError.
  Store(FileSystem& files, StoreOptions options, LiveState& state, Progress progress);

  /// Loads the folder, or prepares a new state, and returns the secret. Called once, first. Throws
  /// ConfigError for another key, and Damage or IoError, after which the store must not be used.
  key::Secret load(const key::KeySpec& spec);

  /// Locked. Journals keys for the newest generation. Their bits may be set only if this returns true.
  bool record(std::span<const Fingerprint> keys, const filter::Stamp& stamp);

  /// Locked.
  [[nodiscard]] StoreStatus status() const;

  /// Syncs the journal, and tries again what has failed. To be called at least twice a second.
  void tick();

  [[nodiscard]] bool save_is_due();

  /// Writes the generations that changed, then drops the journals that they cover. Throws IoError.
  void save();

  /// Saves for the last time, and unlocks the folder. Throws IoError if keys are not safely stored.
  void close();

 private:
  struct Cut;
  void append_roster(const filter::Stamp& stamp);
  [[nodiscard]] bool roster_is_due(const filter::Stamp& stamp) const;
  std::shared_ptr<Journal> create_journal();
  void switch_journal(std::shared_ptr<Journal> journal);
  bool sync_journal(const std::shared_ptr<Journal>& journal);
  void save_now();
  void ensure_manifest();
  Cut cut();
  void write_generations(const Cut& cut, Manifest& manifest);
  void remove_leftovers();
  void report(const std::string& failure);
  [[nodiscard]] bool is_unsaved(const filter::GenerationInfo& info) const;

  FileSystem& files_;
  const StoreOptions options_;
  LiveState& state_;
  Progress progress_;
  // Guarded by save_mutex_, which is taken before the state's mutex.
  std::mutex save_mutex_;
  std::unique_ptr<FolderLock> lock_;  ///< Null once closed.
  Manifest manifest_;
  /// The last run may have died between a rename and the sync of the folder.
  enum class Presence : std::uint8_t { absent, loaded, durable } manifest_presence_ = Presence::absent;
  bool manifest_in_doubt_ = false;     ///< Replacing it failed, perhaps after the rename.
  bool loaded_doubtful_tail_ = false;  ///< And no save has covered it yet.
  std::uint64_t next_number_ = 1;
  Duration last_save_{};

  // Guarded by the state's mutex.
  std::shared_ptr<Journal> journal_;
  std::uint64_t older_journals_ = 0;
  std::uint64_t older_journal_bytes_ = 0;
  std::uint64_t journaled_revision_ = 0;
  filter::Stamp last_stamp_;
  Duration last_sync_{};
  std::uint64_t losses_ = 0;        ///< Failures that only a complete save makes good; 0 once one has.
  std::uint64_t failed_saves_ = 0;  ///< In a row.
  std::string failure_;
};

}  // namespace dedupd::store
