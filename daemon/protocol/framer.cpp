#include "protocol/framer.hpp"

#include <cstring>

namespace dedupd::protocol {
namespace {

// A byte order mark and a CR do not count towards the limit.
constexpr std::size_t uncounted_bytes = 4;
// Ordinary lines are served even when long ones have used up the budget.
constexpr std::size_t unbudgeted_bytes = 16U << 10U;

}  // namespace

void Framer::end(bool clean) {
  ending_ = clean ? Fault::none : Fault::unfinished;
}

Fault Framer::fault_of_partial_line() {
  const std::size_t size = buffer_.size();
  if (size > max_line_ + uncounted_bytes) return Fault::too_long;
  return size <= unbudgeted_bytes || lease_.try_resize(size) ? Fault::none : Fault::no_buffer;
}

bool Framer::take(Chunk& chunk) {
  // Whole lines go first, so that only the last line bears the ending.
  Fault fault = Fault::none;
  if (ending_ && buffer_.size() == searched_) {
    fault = *std::exchange(ending_, std::nullopt);
    if (in_pieces_ || searched_ > 0) buffer_.append("\n");
  }
  const std::string_view bytes = buffer_.view();
  if (bytes.size() == searched_) return false;
  const void* last = ::memrchr(&bytes[searched_], '\n', bytes.size() - searched_);
  searched_ = bytes.size();

  if (last == nullptr && !in_pieces_) {
    fault = fault_of_partial_line();
    if (fault == Fault::none) return ending_ && take(chunk);
  }
  const std::size_t taken =
      last == nullptr ? bytes.size() : static_cast<const char*>(last) - bytes.data() + 1;
  const bool has_piece = in_pieces_ || fault != Fault::none;
  chunk.new_fault = in_pieces_ ? Fault::none : fault;
  chunk.piece = bytes.substr(0, !has_piece ? 0 : last == nullptr ? taken : bytes.find('\n') + 1);
  chunk.lines = bytes.substr(chunk.piece.size(), taken - chunk.piece.size());
  in_pieces_ = last == nullptr;

  std::swap(buffer_, chunk.buffer);
  buffer_.clear();
  buffer_.append(bytes.substr(taken));
  searched_ = buffer_.size();
  lease_.resize(0);
  return true;
}

}  // namespace dedupd::protocol
