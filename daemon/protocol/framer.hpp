#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/budget.hpp"
#include "base/fault.hpp"
#include "protocol/buffer.hpp"

namespace dedupd::protocol {

/// What has arrived: perhaps a piece of a line that is not read whole, and then whole lines.
struct Chunk {
  Buffer buffer;
  std::string_view piece;         ///< Ends in LF if it is the last of its line.
  Fault new_fault = Fault::none;  ///< Set on a line's first piece.
  std::string_view lines;
};

/// Cuts a stream of bytes at line ends. It holds no more of a line than `max_line` and the budget allow.
class Framer {
 public:
  Framer(std::size_t max_line, Budget& memory) : max_line_(max_line), lease_(memory) {}

  /// Where to put the next bytes. Call `filled`, and then `take`.
  std::span<char> space(std::size_t wanted) { return buffer_.space(wanted); }
  void filled(std::size_t count) { buffer_.filled(count); }

  /// After a clean end a last line needs no newline. After any other it is not judged, as it may be cut.
  void end(bool clean);

  /// Replaces `chunk`, and reuses its buffer. False if there is nothing new for it.
  bool take(Chunk& chunk);

  void shrink() { buffer_.shrink(); }
  [[nodiscard]] std::size_t capacity() const { return buffer_.capacity(); }

 private:
  Fault fault_of_partial_line();

  std::size_t max_line_;
  Lease lease_;
  Buffer buffer_;
  std::size_t searched_ = 0;  ///< This much of the buffer has no LF.
  bool in_pieces_ = false;
  std::optional<Fault> ending_;  ///< Set from `end` until the last line is taken.
};

}  // namespace dedupd::protocol
