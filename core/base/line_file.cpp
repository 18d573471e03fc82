#include "base/line_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd {

void LineFile::open() {
  struct stat status{};
  // Writing to a pipe could block for ever, and would not be delivery in the sense of a sync.
  if (::stat(path_.c_str(), &status) == 0 && S_ISFIFO(status.st_mode))
    throw IoError(printable(path_) + " is a pipe, not a file");
  Descriptor file = Descriptor::open(path_, O_RDWR | O_APPEND | O_CREAT, 0640);
  sync_parent_folder(path_);
  // A crash may have left half a line, which must not swallow the start of the next.
  char last = '\n';
  if (status.st_size > 0 && ::pread(file.get(), &last, 1, status.st_size - 1) == 1 && last != '\n')
    write_all(file.get(), "\n", path_);
  file_ = std::move(file);
}

/// Lines written to a file without a name would count as delivered, and be lost.
bool LineFile::is_deleted() const {
  struct stat status{};
  return ::fstat(file_.get(), &status) == 0 && status.st_nlink == 0;
}

void LineFile::append(std::span<const std::string_view> texts) {
  if (file_ && is_deleted()) close();
  if (!file_) open();
  std::size_t start = 0;
  for (const std::string_view text : texts) {
    while (written_ < start + text.size()) {
      const std::string_view rest = text.substr(written_ - start);
      const ssize_t count = ::write(file_.get(), rest.data(), rest.size());
      if (count < 0) throw errno_error("cannot write " + printable(path_));
      written_ += static_cast<std::size_t>(count);
    }
    start += text.size();
  }
  written_ = 0;
}

void LineFile::sync() {
  try {
    if (file_) sync_file(file_.get(), path_);
    if (file_ && is_deleted()) throw IoError(printable(path_) + " was deleted while it was written");
  } catch (const IoError&) {
    close();
    throw;
  }
}

void LineFile::close() {
  file_ = Descriptor();
  written_ = 0;
}

}  // namespace dedupd
