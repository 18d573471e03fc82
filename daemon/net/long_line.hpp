#pragma once

#include <string>
#include <string_view>

#include "base/budget.hpp"
#include "base/descriptor.hpp"

namespace dedupd::net {

/// A line too long to hold in memory, gathered in a nameless file, so that it can be forwarded whole and
/// without making other senders wait for its end.
class LongLine {
 public:
  static constexpr std::uint64_t longest = 1U << 30U;

  /// These throw IoError, also past `longest` or the budget.
  LongLine(const std::string& folder, Budget& disk);
  void append(std::string_view piece);
  ~LongLine();

  /// Empty until a piece has ended in LF.
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  Descriptor file_;
  Lease lease_;
  std::uint64_t size_ = 0;
  std::string_view text_;
};

}  // namespace dedupd::net
