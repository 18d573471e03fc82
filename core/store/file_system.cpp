#include "store/file_system.hpp"

#include "base/text.hpp"

namespace dedupd::store {

Damage::Damage(const std::string& path, const std::string& what) : IoError(printable(path) + " " + what) {}

void replace_file(FileSystem& files, const std::string& folder, const std::string& name,
                  std::string_view content) {
  const std::string aside = folder + "/" + name + ".tmp";
  const std::unique_ptr<File> file = files.create(aside, FileSystem::Use::general);
  file->write(0, content, {});
  file->sync();
  files.rename(aside, folder + "/" + name);
  files.sync_folder(folder);
}

}  // namespace dedupd::store
