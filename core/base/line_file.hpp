#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace dedupd {

/// A file that lines are appended to, opened when first needed. Calls throw IoError.
class LineFile {
 public:
  explicit LineFile(std::string path) : path_(std::move(path)) {}

  /// After a failure, call it again with the same texts: it goes on where the disk stopped it.
  void append(std::span<const std::string_view> texts);

  /// After a failure, what was appended since the last sync has to be appended again.
  void sync();

  /// The next append opens the path afresh.
  void close();

 private:
  void open();
  [[nodiscard]] bool is_deleted() const;

  std::string path_;
  Descriptor file_;
  std::size_t written_ = 0;  ///< By an append that failed.
};

}  // namespace dedupd
