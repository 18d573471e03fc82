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
  read_journal(*files.open(path, FileSystem::Use::general), path, [&](const Record& record) {
    if (record.kind == RecordKind::events) {
      parts.push_back({std::string(record.body), {}});
    } else if (record.kind == RecordKind::keys && !parts.empty()) {
      parts.back().keys.assign(record.keys().begin(), record.keys().end());
    } else {
      throw Damage(path, "is not a file of undelivered events");
    }
  });
  return parts;
}

}  // namespace dedupd::store
