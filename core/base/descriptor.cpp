#include "base/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd {

Descriptor Descriptor::open(const std::string& path, int flags, unsigned mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw errno_error("cannot open " + printable(path));
  return file;
}

Descriptor Descriptor::nameless(const std::string& folder, const std::string& failure) {
  std::string path = folder + "/dedupd.XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw errno_error(failure);
  ::unlink(path.c_str());
  return file;
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // An inherited descriptor may be non-blocking.
      pollfd wanted{descriptor, POLLOUT, 0};
      ::poll(&wanted, 1, -1);
    } else if (errno == EPIPE) {  // The signal is ignored for the sake of sockets.
      std::signal(SIGPIPE, SIG_DFL);
      std::raise(SIGPIPE);
      std::_Exit(128 + SIGPIPE);
    } else if (errno != EINTR) {
      throw errno_error("cannot write " + printable(name));
    }
  }
}

void sync_file(int descriptor, const std::string& name) {
  // EINVAL is the answer of a pipe or device, which has nothing to sync.
  if (::fsync(descriptor) != 0 && errno != EINVAL) throw errno_error("cannot sync " + printable(name));
}

void sync_parent_folder(const std::string& path) {
  const std::string folder = std::filesystem::absolute(path).parent_path();
  sync_file(Descriptor::open(folder, O_RDONLY | O_DIRECTORY).get(), folder);
}

void make_private_folder(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return;
  make_private_folder(std::filesystem::absolute(path).parent_path());
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    throw errno_error("cannot create " + printable(path));
  sync_parent_folder(path);
}

std::string read_small_file(const std::string& path, std::size_t limit) {
  const Descriptor file = Descriptor::open(path, O_RDONLY);
  std::string text;
  std::array<char, 4096> block{};
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0) throw errno_error("cannot read " + printable(path));
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.size() > limit) throw IoError(printable(path) + " is larger than " + format_bytes(limit));
  }
  return text;
}

}  // namespace dedupd
