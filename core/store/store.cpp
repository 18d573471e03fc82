// Loading and journaling. Saving is in saving.cpp.

#include "store/store.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "store/file_names.hpp"
#include "store/recovery.hpp"

namespace dedupd::store {

using namespace std::chrono_literals;

Store::Store(FileSystem& files, StoreOptions options, LiveState& state, Progress progress)
    : files_(files),
      options_(std::move(options)),
      state_(state),
      progress_(std::move(progress)),
      lock_(files.lock_folder(options_.folder)) {}

key::Secret Store::load(const key::KeySpec& spec) {
  std::optional<Manifest> manifest = read_manifest(files_, options_.folder);
  const bool has_same_key = manifest && check_key(files_, options_.folder, *manifest, spec);
  if (manifest) {
    const Recovered recovered = recover(files_, options_.folder, *manifest, state_.generations, progress_);
    state_.timeline.resume(recovered.stamp);
    manifest_ = std::move(*manifest);
    manifest_presence_ = Presence::loaded;
    loaded_doubtful_tail_ = recovered.has_doubtful_tail;
    next_number_ = recovered.next_number;
    older_journals_ = recovered.journals;
    older_journal_bytes_ = recovered.journal_bytes;
    losses_ = recovered.sync_failure.empty() ? 0 : 1;
    report(recovered.sync_failure);
  }
  if (!has_same_key) {
    // A new secret, since events that a stop kept may still bring fingerprints of the old key.
    manifest_presence_ = Presence::absent;
    manifest_.secret = key::Secret::random();
    manifest_.key = spec.key_text();
    manifest_.ignore = spec.ignore_text();
    manifest_.stamp = state_.timeline.stamp();
  }
  last_save_ = last_sync_ = state_.timeline.now();
  return manifest_.secret;
}

/// Before any other change, which a power cut must not keep while it loses what came earlier. Needs
/// save_mutex_.
void Store::ensure_manifest() {
  if (manifest_presence_ == Presence::absent) write_manifest(files_, options_.folder, manifest_);
  if (manifest_presence_ == Presence::loaded) files_.sync_folder(options_.folder);
  manifest_presence_ = Presence::durable;
}

/// Needs save_mutex_.
std::shared_ptr<Journal> Store::create_journal() {
  ensure_manifest();
  auto journal = std::make_shared<Journal>(files_, options_.folder, journal_name(next_number_));
  ++next_number_;
  return journal;
}

void Store::switch_journal(std::shared_ptr<Journal> journal) {
  if (journal_) {
    ++older_journals_;
    older_journal_bytes_ += journal_->length();
  }
  journal_ = std::move(journal);
  journaled_revision_ = UINT64_MAX;  // Each journal starts with a roster, in case the last one lost its tail.
}

void Store::append_roster(const filter::Stamp& stamp) {
  const filter::Generations& generations = state_.generations;
  journal_->append({RecordKind::roster, 0, stamp, encode({generations.infos(), generations.next_id()})});
  journaled_revision_ = generations.revision();
  last_stamp_ = stamp;
}

bool Store::record(std::span<const Fingerprint> keys, const filter::Stamp& stamp) {
  if (losses_ > 0) return false;
  if (!has_journal(options_.persistence)) return true;
  if (!journal_) return false;
  const Record record{RecordKind::keys, state_.generations.list().back()->info.id, stamp, as_body(keys)};
  try {
    if (journaled_revision_ != state_.generations.revision()) append_roster(stamp);
    journal_->append(record);
    last_stamp_ = stamp;
  } catch (const IoError& error) {
    report(error.what());
    return false;
  }
  try {
    if (options_.persistence == Persistence::sync) journal_->sync();
  } catch (const IoError& error) {
    ++losses_;
    report(error.what());
    // If the record may come back after a restart, `error storage` would turn the retry into a wrong
    // `seen`. Then `new` is the answer that cannot destroy an event.
    return !journal_->retract(record);
  }
  report({});
  return true;
}

/// A restart measures downtime from the last stamp, so that must be recent and show the wall clock's steps.
bool Store::roster_is_due(const filter::Stamp& stamp) const {
  if (journaled_revision_ != state_.generations.revision() || !failure_.empty()) return true;
  const Duration elapsed = stamp.age - last_stamp_.age;
  const bool stepped = std::chrono::abs(stamp.wall - last_stamp_.wall - elapsed) > 100ms;
  return std::ranges::any_of(state_.generations.list(), [&](const auto& generation) {
    const filter::GenerationInfo& info = generation->info;
    return info.keys > 0 && info.window > 0s && (stepped || elapsed > info.window / 64);
  });
}

void Store::tick() {
  if (!has_journal(options_.persistence)) return;
  std::unique_lock lock(state_.mutex);
  try {
    if (!journal_) {
      lock.unlock();
      const std::scoped_lock saving(save_mutex_);
      if (!lock_) return;
      std::shared_ptr<Journal> created = create_journal();
      lock.lock();
      switch_journal(std::move(created));
    }
    if (losses_ > 0) return;
    const filter::Stamp stamp = state_.timeline.stamp();
    if (roster_is_due(stamp)) append_roster(stamp);
    report({});
  } catch (const IoError& error) {
    if (!lock) lock.lock();
    report(error.what());
  }
  const std::shared_ptr<Journal> journal = journal_;
  const Duration start = state_.timeline.now();
  lock.unlock();
  if (!journal || !sync_journal(journal)) return;
  lock.lock();
  last_sync_ = start;
}

bool Store::sync_journal(const std::shared_ptr<Journal>& journal) {
  try {
    journal->sync_and_mark();
    return true;
  } catch (const IoError& error) {
    const std::scoped_lock lock(state_.mutex);
    ++losses_;
    report(error.what());
    return false;
  }
}

/// Locked. Logs each change between failing and not; `failure` is empty for not.
void Store::report(const std::string& failure) {
  if (failure.empty() == failure_.empty()) return;
  if (failure.empty()) {
    spdlog::info("{}: recording has resumed", printable(options_.folder));
  } else {
    spdlog::error("{}; fresh keys get `error storage` until the disk works again", failure);
  }
  failure_ = failure;
}

StoreStatus Store::status() const {
  const bool lags = journal_ && journal_->unsynced_bytes() > 0;
  return {.failing = !failure_.empty(),
          .journal_bytes = older_journal_bytes_ + (journal_ ? journal_->length() : 0),
          .journal_lag = lags ? state_.timeline.now() - last_sync_ : Duration::zero(),
          .failed_saves = failed_saves_};
}

}  // namespace dedupd::store
