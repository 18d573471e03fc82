#include "store/undelivered.hpp"

#include "store/journal.hpp"

namespace dedupd::store {

void write_undelivered(FileSystem& files, const std::string& folder, const std::string& name,
                       const std::vector<Undelivered<std::string_view>>& parts) {
  const std::string aside = name + ".new";
  Journal journal(files, folder, aside);
  for (const auto& part : parts) {
    journal.append({.kind = RecordKind::events, .body = part.lines});
    journal.append({.kind = RecordKind::keys, .body = as_body(part.keys)});
  }
  journal.sync_and_mark();
  files.rename(folder + "/" + aside, folder + "/" + name);
  files.sync_folder(folder);
}

std::vector<Undelivered<std::string>> read_undelivered(FileSystem& files, const std::string& path) {
  std::vector<Undelivered<std::string>> parts;
  const std::unique_ptr<File> file = files.open(path, FileSystem::Use::general);
  const JournalExtent extent = read_journal(*file, path, [&](const Record& record) {
    if (record.kind == RecordKind::events && (record.body.empty() || record.body.ends_with('\n'))) {
      parts.push_back({std::string(record.body), {}});
    } else if (record.kind == RecordKind::keys && !parts.empty()) {
      parts.back().keys.assign(record.keys().begin(), record.keys().end());
    } else {
      throw Damage(path, "is not a file of undelivered events");
    }
  });
  // It was synced whole before it got its name, so it has no excuse for a torn tail.
  if (parts.empty() || extent.end != file->size())
    throw Damage(path, "is damaged at byte " + std::to_string(extent.end));
  return parts;
}

}  // namespace dedupd::store
