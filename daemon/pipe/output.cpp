#include "pipe/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::pipe {
namespace {

std::atomic<const char*> unfinished_file{nullptr};

void remove_unfinished_and_die(int number) {
  if (const char* path = unfinished_file.load()) ::unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

Failure exists_already(const std::string& path) {
  return {EX_CANTCREAT, printable(path) +
                            " exists, and is never replaced: its events may be remembered as delivered. Move "
                            "it away, or name another"};
}

}  // namespace

Output::Output(std::string path) : path_(std::move(path)), name_(path_.empty() ? "stdout" : path_) {
  if (path_.empty()) {
    file_ = Descriptor(::dup(STDOUT_FILENO));
    ::fcntl(file_.get(), F_SETPIPE_SZ, 1U << 20U);
    return;
  }
  struct stat status{};
  if (::lstat(path_.c_str(), &status) == 0) throw exists_already(path_);
  const std::filesystem::path target = path_;
  const std::string suffix = std::to_string(::getpid()) + "-" + std::to_string(system_clock().wall().count());
  aside_ = target.parent_path() / (".dedupd-" + suffix + ".tmp");
  file_ = Descriptor(::open(aside_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_) throw errno_error("cannot write " + printable(path_));
  unfinished_file = aside_.c_str();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, remove_unfinished_and_die) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

Output::~Output() {
  if (unfinished_file.exchange(nullptr) != nullptr) ::unlink(aside_.c_str());
}

void Output::finish(bool must_last) {
  if (must_last || !path_.empty()) sync_file(file_.get(), name_);
  if (path_.empty()) return;
  // NFS cannot rename without replacing, and some other file systems have no links.
  const bool is_placed =
      ::renameat2(AT_FDCWD, aside_.c_str(), AT_FDCWD, path_.c_str(), RENAME_NOREPLACE) == 0 ||
      (errno == EINVAL && ::link(aside_.c_str(), path_.c_str()) == 0);
  if (!is_placed && errno == EEXIST) throw exists_already(path_);
  if (!is_placed) throw errno_error("cannot create " + printable(path_));
  sync_parent_folder(path_);
}

}  // namespace dedupd::pipe
