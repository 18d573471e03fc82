#include "pipe/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::pipe {
namespace {

// A chunk, its events and its output stay in the second-level cache.
constexpr std::size_t read_bytes = 256U << 10U;

}  // namespace

bool is_packed(std::string_view path) {
  return lower_case(path).ends_with(".gz");
}

Input::Input(std::vector<std::string> paths, std::size_t max_line, Budget& memory)
    : paths_(std::move(paths)), framer_(max_line, memory), interruption_(::eventfd(0, EFD_CLOEXEC)) {
  if (paths_.empty()) paths_.emplace_back("-");
  for (const std::string& path : paths_) {
    struct stat status{};
    const bool is_readable = path == "-"
                                 ? ::fstat(STDIN_FILENO, &status) == 0
                                 : ::stat(path.c_str(), &status) == 0 && ::access(path.c_str(), R_OK) == 0;
    if (!is_readable || S_ISDIR(status.st_mode)) {
      throw Failure(EX_NOINPUT,
                    errno_error("cannot read " + printable(path), is_readable ? EISDIR : errno).what());
    }
    if (!S_ISREG(status.st_mode)) {
      total_bytes_.reset();
      continue;
    }
    identities_.emplace_back(status.st_dev, status.st_ino);
    if (total_bytes_) *total_bytes_ += static_cast<std::uint64_t>(status.st_size);
  }
}

std::string Input::name_of(std::size_t file) const {
  return paths_[file] == "-" ? "stdin" : printable(paths_[file]);
}

std::optional<std::uint64_t> Input::most_lines() const {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  int waiting = 0;
  // A pipe whose writer has gone holds all that will ever come.
  if (!total_bytes_ && paths_ == std::vector<std::string>{"-"} && ::poll(&input, 1, 0) == 1 &&
      (input.revents & POLLHUP) != 0 && ::ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0) {
    return waiting / 2 + 1;
  }
  if (!total_bytes_ || std::ranges::any_of(paths_, is_packed)) return std::nullopt;
  return *total_bytes_ / 2 + paths_.size();
}

bool Input::includes(int descriptor) const {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 &&
         std::ranges::count(identities_,
                            std::pair<std::uint64_t, std::uint64_t>(status.st_dev, status.st_ino)) > 0;
}

void Input::open_next() {
  const std::string& path = paths_[opened_++];
  file_ = path == "-" ? Descriptor(::dup(STDIN_FILENO)) : Descriptor::open(path, O_RDONLY);
  ::fcntl(file_.get(), F_SETPIPE_SZ, 1U << 20U);  // For a pipe: fewer and larger batches.
  inflater_.reset();
  if (is_packed(path)) inflater_.emplace();
}

std::size_t Input::read_raw(std::span<char> into) {
  for (;;) {
    std::array<pollfd, 2> wanted{{{file_.get(), POLLIN, 0}, {interruption_.get(), POLLIN, 0}}};
    if (::poll(wanted.data(), wanted.size(), -1) < 0) continue;
    if (wanted[1].revents != 0) throw IoError("interrupted");
    const ssize_t count = ::read(file_.get(), into.data(), into.size());
    if (count >= 0) {
      bytes_read_ += static_cast<std::uint64_t>(count);
      return static_cast<std::size_t>(count);
    }
    if (errno != EAGAIN && errno != EINTR) throw errno_error("cannot read");
  }
}

std::size_t Input::read(std::span<char> into) {
  if (!inflater_) return read_raw(into);
  const std::size_t count = inflater_->read(into, [this](std::span<char> block) { return read_raw(block); });
  if (count == 0) inflater_->check_complete();
  return count;
}

bool Input::next(protocol::Chunk& chunk, Place& place) {
  while (!framer_.take(chunk)) {
    if (failure_ || (!file_ && opened_ == paths_.size())) return false;
    try {
      if (!file_) open_next();
      const std::size_t count = read(framer_.space(read_bytes));
      framer_.filled(count);
      if (count > 0) continue;
      framer_.end(true);
      file_ = Descriptor();
    } catch (const Failure& failure) {
      failure_ =
          std::make_exception_ptr(Failure(failure.exit_code(), name_of(opened_ - 1) + ": " + failure.what()));
      framer_.end(false);
    }
  }
  place = {opened_ - 1, bytes_read_};
  return true;
}

void Input::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Input::interrupt() {
  ::eventfd_write(interruption_.get(), 1);
}

}  // namespace dedupd::pipe
