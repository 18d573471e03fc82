#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "protocol/framer.hpp"
#include "protocol/inflater.hpp"

namespace dedupd::pipe {

/// Whether a file of this name is taken to hold gzip.
bool is_packed(std::string_view path);

/// Where a chunk came from.
struct Place {
  std::size_t file = 0;
  std::uint64_t bytes_read = 0;  ///< Of all the input so far, before unpacking.
};

/// Files one after another, as chunks of lines. "-" is standard input, and a name that ends in .gz is
/// unpacked.
class Input {
 public:
  /// Throws Failure for a file that cannot be read, so that this shows before any output.
  Input(std::vector<std::string> paths, std::size_t max_line, Budget& memory);

  [[nodiscard]] std::string name_of(std::size_t file) const;
  /// Known if all are regular files.
  [[nodiscard]] std::optional<std::uint64_t> total_bytes() const { return total_bytes_; }
  /// Known if, besides, none is packed; or for a pipe that has ended already.
  [[nodiscard]] std::optional<std::uint64_t> most_lines() const;
  /// Whether one of the inputs is the regular file that `descriptor` has open.
  [[nodiscard]] bool includes(int descriptor) const;

  /// Waits for input. False at the end, or after a failure, which `rethrow_failure` then throws.
  bool next(protocol::Chunk& chunk, Place& place);
  void rethrow_failure() const;

  /// Makes `next` return false. Safe from any thread.
  void interrupt();

 private:
  void open_next();
  std::size_t read_raw(std::span<char> into);
  std::size_t read(std::span<char> into);

  std::vector<std::string> paths_;
  std::optional<std::uint64_t> total_bytes_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> identities_;
  protocol::Framer framer_;
  Descriptor interruption_;
  Descriptor file_;
  std::size_t opened_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::optional<protocol::Inflater> inflater_;
  std::exception_ptr failure_;
};

}  // namespace dedupd::pipe
