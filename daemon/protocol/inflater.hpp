#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

struct z_stream_s;

namespace dedupd::protocol {

/// Unpacks a gzip stream of one or more members, a bufferful at a time.
class Inflater {
 public:
  static constexpr std::size_t block_bytes = 64U << 10U;
  /// With zlib's window and state.
  static constexpr std::size_t memory_bytes = block_bytes + (40U << 10U);

  Inflater();
  ~Inflater();

  /// Fills a block with packed bytes, and returns how many.
  using Source = std::function<std::size_t(std::span<char> block)>;

  /// Returns the number of bytes put in `into`; zero once `source` has had none. Throws DataError.
  std::size_t read(std::span<char> into, const Source& source);

  /// Throws DataError if the stream has stopped inside a member.
  void check_complete() const;

 private:
  std::size_t inflate(std::span<char> into);

  std::unique_ptr<z_stream_s> stream_;
  std::vector<char> block_;
  bool inside_member_ = false;
};

}  // namespace dedupd::protocol
