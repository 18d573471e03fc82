#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace dedupd {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  /// open(2) with O_CLOEXEC. Throws IoError.
  static Descriptor open(const std::string& path, int flags, unsigned mode = 0600);

  /// A file in `folder` that has no name, and so goes with its descriptor. Throws IoError, which starts
  /// with `failure`.
  static Descriptor nameless(const std::string& folder, const std::string& failure);

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Writes all of `bytes`, waiting if need be. Throws IoError, which names the file as `name`. A closed pipe
/// ends the process quietly, as it does any filter.
void write_all(int descriptor, std::string_view bytes, const std::string& name);

/// fsync(2). Throws IoError.
void sync_file(int descriptor, const std::string& name);

/// Makes the entries of the folder that holds `path` durable. Throws IoError.
void sync_parent_folder(const std::string& path);

/// Creates a folder and any missing parents, durably, for their owner alone. Throws IoError.
void make_private_folder(const std::string& path);

/// The whole of a small file. Throws IoError, also if it has more than `limit` bytes.
std::string read_small_file(const std::string& path, std::size_t limit);

}  // namespace dedupd
