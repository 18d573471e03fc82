#pragma once

#include <memory>
#include <span>
#include <string_view>

struct z_stream_s;

namespace dedupd::protocol {

/// Unpacks a gzip stream of one or more members, a bufferful at a time.
class Inflater {
 public:
  Inflater();
  ~Inflater();

  /// Takes from the front of `packed`, and returns the number of bytes put in `into`. Zero means that all
  /// of `packed` is used. Throws DataError.
  std::size_t inflate(std::string_view& packed, std::span<char> into);

  /// Throws DataError if the stream has stopped inside a member.
  void check_complete() const;

 private:
  std::unique_ptr<z_stream_s> stream_;
  bool inside_member_ = false;
};

}  // namespace dedupd::protocol
