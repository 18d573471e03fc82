#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#include <array>
#include <atomic>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "store/file_system.hpp"

namespace dedupd::store {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded, const char* action, const std::string& path) {
  const int number = errno;
  if (!succeeded) throw errno_error(std::string("cannot ") + action + " " + printable(path), number);
}

class PosixFile final : public File {
 public:
  PosixFile(const std::string& path, int flags, FileSystem::Use use)
      : path_(path), file_(Descriptor::open(path, flags)) {
    // It then costs no copy, and evicts nothing from the page cache. Not every file system agrees.
    if (use == FileSystem::Use::bulk) ::fcntl(file_.get(), F_SETFL, O_DIRECT);
  }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count =
          ::pread(file_.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
      if (count == 0) break;
      check(count > 0, "read", path_);
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  void write(std::uint64_t offset, std::string_view head, std::string_view body) override {
    while (!head.empty() || !body.empty()) {
      const std::array<iovec, 2> parts{
          {{const_cast<char*>(head.data()), head.size()}, {const_cast<char*>(body.data()), body.size()}}};
      const ssize_t count = ::pwritev(file_.get(), parts.data(), parts.size(), static_cast<off_t>(offset));
      check(count > 0, "write", path_);
      const auto written = static_cast<std::size_t>(count);
      const std::size_t of_head = std::min(written, head.size());
      head.remove_prefix(of_head);
      body.remove_prefix(written - of_head);
      offset += written;
    }
  }

  void truncate(std::uint64_t size) override {
    check(::ftruncate(file_.get(), static_cast<off_t>(size)) == 0, "truncate", path_);
  }

  void sync() override {
    const std::uint64_t length = size();
    check(::fdatasync(file_.get()) == 0, "sync", path_);
    // A journal is read only after a crash. Its pages are better reused at once than kept.
    const std::uint64_t done = length / release_bytes * release_bytes;
    if (released_.exchange(done) < done)
      ::posix_fadvise(file_.get(), 0, static_cast<off_t>(done), POSIX_FADV_DONTNEED);
  }

  std::uint64_t size() override {
    struct stat status{};
    check(::fstat(file_.get(), &status) == 0, "examine", path_);
    return static_cast<std::uint64_t>(status.st_size);
  }

 private:
  static constexpr std::uint64_t release_bytes = 4U << 20U;

  std::string path_;
  Descriptor file_;
  std::atomic<std::uint64_t> released_ = 0;
};

struct PosixFolderLock final : FolderLock {
  Descriptor folder;
};

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> create(const std::string& path, Use use) override {
    return std::make_unique<PosixFile>(path, O_RDWR | O_CREAT | O_TRUNC, use);
  }

  std::unique_ptr<File> open(const std::string& path, Use use) override {
    return std::make_unique<PosixFile>(path, use == Use::appending ? O_WRONLY : O_RDONLY, use);
  }

  void rename(const std::string& from, const std::string& to) override {
    check(::rename(from.c_str(), to.c_str()) == 0, "rename", from);
  }

  void remove(const std::string& path) override { check(::unlink(path.c_str()) == 0, "remove", path); }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      throw errno_error("cannot list " + printable(folder), error.value());
    }
    return names;
  }

  void sync_folder(const std::string& folder) override {
    sync_file(Descriptor::open(folder, O_RDONLY | O_DIRECTORY).get(), folder);
  }

  std::unique_ptr<FolderLock> lock_folder(const std::string& folder) override {
    make_private_folder(folder);
    auto lock = std::make_unique<PosixFolderLock>();
    lock->folder = Descriptor::open(folder, O_RDONLY | O_DIRECTORY);
    const bool locked = ::flock(lock->folder.get(), LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK) {
      throw IoError(printable(folder) +
                    " is locked by another dedupd; stop that one, or set another state_dir");
    }
    check(locked, "lock", folder);
    return lock;
  }

  std::uint64_t free_bytes(const std::string& folder) override {
    struct statvfs status{};
    check(::statvfs(folder.c_str(), &status) == 0, "examine", folder);
    return status.f_blocks == 0 ? UINT64_MAX : std::uint64_t{status.f_bavail} * status.f_frsize;
  }
};

}  // namespace

FileSystem& posix_file_system() {
  static PosixFileSystem files;
  return files;
}

}  // namespace dedupd::store
