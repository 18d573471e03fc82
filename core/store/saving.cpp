// Bits only turn on, so a save copies the live arrays while keys arrive. Whatever it misses is in the
// journal that was begun at the cut.

#include <spdlog/spdlog.h>

#include <set>

#include "base/text.hpp"
#include "store/file_names.hpp"
#include "store/store.hpp"

namespace dedupd::store {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_journals = 8;
constexpr Duration retry_interval = 1s;

}  // namespace

/// The moment that a save stands for.
struct Store::Cut {
  std::uint64_t number = 0;
  filter::Stamp stamp;
  Roster roster;
  filter::Generations::List generations;
  std::shared_ptr<Journal> journal;
  std::uint64_t losses = 0;
};

bool Store::is_unsaved(const filter::GenerationInfo& info) const {
  const auto saved = manifest_.bits.find(info.id);
  return info.keys != (saved == manifest_.bits.end() ? 0 : saved->second.keys);
}

bool Store::save_is_due() {
  const std::scoped_lock lock(save_mutex_, state_.mutex);
  const Duration since_save = state_.timeline.now() - last_save_;
  if (failed_saves_ > 0) return since_save >= retry_interval * std::min<std::uint64_t>(failed_saves_, 5);
  if (losses_ > 0 || loaded_doubtful_tail_) return true;
  std::uint64_t bytes = 0;
  std::size_t files_in_use = 0;
  bool changed = false;
  for (const auto& generation : state_.generations.list()) {
    bytes += generation->info.geometry.bytes();
    files_in_use += manifest_.bits.count(generation->info.id);
    changed = changed || is_unsaved(generation->info);
  }
  const bool has_dropped = files_in_use < manifest_.bits.size();
  if (!has_journal(options_.persistence))
    return (changed || has_dropped) && since_save >= options_.snapshot_interval;
  return has_dropped || older_journals_ >= most_journals || status().journal_bytes >= journal_limit(bytes);
}

Store::Cut Store::cut() {
  Cut cut;
  cut.number = next_number_;
  if (has_journal(options_.persistence)) {
    cut.journal = create_journal();
  } else {
    ++next_number_;
  }
  std::unique_lock lock(state_.mutex);
  const std::shared_ptr<Journal> previous = losses_ == 0 ? journal_ : nullptr;
  switch_journal(cut.journal);
  cut.stamp = state_.timeline.stamp();
  cut.roster = {state_.generations.infos(), state_.generations.next_id()};
  cut.generations = state_.generations.list();
  cut.losses = losses_;
  lock.unlock();
  if (previous && !sync_journal(previous)) ++cut.losses;  // This save covers all of that journal.
  return cut;
}

void Store::write_generations(const Cut& cut, Manifest& manifest) {
  for (std::size_t i = 0; i < cut.generations.size(); ++i) {
    filter::GenerationInfo& info = manifest.roster.generations[i];
    if (!is_unsaved(info)) {
      if (info.keys > 0) manifest.bits[info.id] = manifest_.bits.at(info.id);
      continue;
    }
    const std::string path = options_.folder + "/" + generation_name(info.id, cut.number);
    manifest.bits[info.id] = {
        cut.number, write_bits(files_, path, cut.generations[i]->bloom.bits(), progress_), info.keys};
    if (cut.journal) continue;
    // No journal will count the keys that got into the file while it was written.
    const std::scoped_lock lock(state_.mutex);
    info = cut.generations[i]->info;
    manifest.stamp = state_.timeline.stamp();
  }
}

void Store::save_now() {
  std::uint64_t needed = 0;
  {
    const std::scoped_lock lock(state_.mutex);
    for (const auto& generation : state_.generations.list()) {
      if (is_unsaved(generation->info)) needed += generation_file_bytes(generation->info.geometry.bytes());
    }
  }
  if (manifest_presence_ == Presence::loaded) ensure_manifest();
  remove_leftovers();
  // A save that is bound to fail would take the last of the room from the journal.
  if (files_.free_bytes(options_.folder) < needed) {
    throw IoError("cannot save " + printable(options_.folder) + ": its disk has less than " +
                  format_bytes(needed) + " free");
  }
  ensure_manifest();

  const Cut moment = cut();
  Manifest manifest = manifest_;
  manifest.save = moment.number;
  manifest.has_journal = moment.journal != nullptr;
  manifest.stamp = moment.stamp;
  manifest.roster = moment.roster;
  manifest.bits.clear();
  write_generations(moment, manifest);
  // The files may hold bits of keys after the cut, whose count must not be lost.
  if (moment.journal && !sync_journal(moment.journal))
    throw IoError("cannot sync the journal in " + printable(options_.folder));
  files_.sync_folder(options_.folder);
  manifest_in_doubt_ = true;
  write_manifest(files_, options_.folder, manifest);
  manifest_in_doubt_ = loaded_doubtful_tail_ = false;
  manifest_ = std::move(manifest);

  const std::scoped_lock lock(state_.mutex);
  older_journals_ = older_journal_bytes_ = failed_saves_ = 0;
  if (losses_ > 0 && losses_ <= moment.losses) {
    losses_ = 0;
    report({});
  }
}

void Store::save() {
  const std::scoped_lock saving(save_mutex_);
  if (!lock_) return;
  try {
    save_now();
  } catch (const IoError& error) {
    last_save_ = state_.timeline.now();
    remove_leftovers();
    const std::scoped_lock lock(state_.mutex);
    if (options_.persistence == Persistence::snapshot) {
      ++losses_;
      report(error.what());
    } else if (has_journal(options_.persistence) && failed_saves_ == 0) {
      spdlog::warn("{}; the journal is kept, and saving will be tried again", error.what());
    }
    ++failed_saves_;
    throw;
  }
  last_save_ = state_.timeline.now();
  remove_leftovers();
}

void Store::close() {
  try {
    save();
  } catch (const IoError&) {
    std::unique_lock lock(state_.mutex);
    const bool is_whole = losses_ == 0;
    const std::shared_ptr<Journal> journal = journal_;
    lock.unlock();
    if (!is_whole || (journal && !sync_journal(journal))) throw;
  }
  const std::scoped_lock lock(save_mutex_, state_.mutex);
  lock_.reset();
  journal_.reset();
}

/// Removes the files that the manifest has no use for.
void Store::remove_leftovers() {
  if (manifest_in_doubt_ || manifest_presence_ == Presence::loaded) return;
  std::set<std::string> in_use;
  for (const auto& [id, bits] : manifest_.bits) in_use.insert(generation_name(id, bits.save));
  try {
    for (const std::string& name : files_.list(options_.folder)) {
      const std::optional<std::uint64_t> journal = journal_number(name);
      const bool is_needed =
          journal ? *journal >= manifest_.save : in_use.contains(name) || !holds_keys(name);
      if (!is_needed) files_.remove(options_.folder + "/" + name);
    }
  } catch (const IoError& error) {
    spdlog::debug("{}", error.what());  // They do no harm, and the next save tries again.
  }
}

}  // namespace dedupd::store
