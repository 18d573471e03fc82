#include "store/recovery.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "store/file_names.hpp"
#include "store/journal.hpp"

namespace dedupd::store {
namespace {

/// The journals to replay, in order, with none missing.
std::set<std::uint64_t> journals_since(FileSystem& files, const std::string& folder,
                                       const Manifest& manifest) {
  std::set<std::uint64_t> numbers;
  for (const std::string& name : files.list(folder)) {
    if (const auto number = journal_number(name); number && *number >= manifest.save) numbers.insert(*number);
  }
  const std::uint64_t first = manifest.save + (manifest.has_journal ? 0 : 1);
  const std::uint64_t last = numbers.empty() ? manifest.save : *numbers.rbegin();
  for (std::uint64_t number = first; number <= last; ++number) {
    if (!numbers.contains(number)) throw Damage(folder + "/" + journal_name(number), "is missing");
  }
  return numbers;
}

void replay(const Record& record, const std::string& path, filter::Generations& generations) {
  if (record.kind == RecordKind::roster) {
    const Roster roster = decode_roster(record.body, path);
    generations.restore(roster.generations, roster.next_id);
    return;
  }
  const filter::Generations::List& list = generations.list();
  if (record.kind != RecordKind::keys || record.stamp.age < Duration::zero() || list.empty() ||
      list.back()->info.id != record.generation) {
    throw Damage(path, "is damaged: it has a record that fits no generation");
  }
  list.back()->bloom.insert(record.keys());
  list.back()->count_keys(record.keys().size(), record.stamp.age);
}

bool has_keys(FileSystem& files, const std::string& folder, const Manifest& manifest) {
  bool found = !manifest.bits.empty();
  for (const std::uint64_t number : journals_since(files, folder, manifest)) {
    if (found) break;
    const std::string path = folder + "/" + journal_name(number);
    read_journal(*files.open(path, FileSystem::Use::general), path,
                 [&](const Record& record) { found = found || record.kind == RecordKind::keys; });
  }
  return found;
}

}  // namespace

bool check_key(FileSystem& files, const std::string& folder, const Manifest& manifest,
               const key::KeySpec& spec) {
  if (manifest.key == spec.key_text() && manifest.ignore == spec.ignore_text()) return true;
  if (!has_keys(files, folder, manifest)) return false;
  throw ConfigError(fmt::format(
      "the state in {} was recorded with key '{}', but key and ignore now give '{}'; change them back, or "
      "start afresh with: {}",
      printable(folder), key::describe_key(manifest.key, manifest.ignore), spec.text(),
      reset_command(folder)));
}

Recovered recover(FileSystem& files, const std::string& folder, const Manifest& manifest,
                  filter::Generations& generations, const Progress& progress) {
  const std::set<std::uint64_t> journals = journals_since(files, folder, manifest);
  generations.restore(manifest.roster.generations, manifest.roster.next_id);
  for (const auto& generation : generations.list()) {
    const auto saved = manifest.bits.find(generation->info.id);
    if (saved == manifest.bits.end()) continue;
    read_bits(files, folder + "/" + generation_name(saved->first, saved->second.save),
              generation->bloom.bits(), saved->second.checksum, progress);
  }
  Recovered recovered{manifest.stamp, manifest.save + 1, journals.size(), 0};
  for (const std::uint64_t number : journals) {
    const std::string path = folder + "/" + journal_name(number);
    const std::unique_ptr<File> file = files.open(path, FileSystem::Use::general);
    const JournalExtent extent = read_journal(*file, path, [&](const Record& record) {
      replay(record, path, generations);
      if (record.stamp.age >= recovered.stamp.age) recovered.stamp = record.stamp;
      progress(record.body.size());
    });
    if (extent.end > extent.marked) recovered.has_doubtful_tail = true;
    // After kill -9 the tail may be in the page cache alone, and we are about to answer `seen` for it.
    try {
      file->sync();
    } catch (const IoError& error) {
      recovered.sync_failure = error.what();
    }
    recovered.next_number = number + 1;
    recovered.journal_bytes += file->size();
  }
  return recovered;
}

}  // namespace dedupd::store
