#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace dedupd::pipe {

/// Standard output, or a file that appears whole or not at all. Calls throw Failure.
class Output {
 public:
  /// An empty path is standard output. A file that exists is never replaced.
  explicit Output(std::string path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  [[nodiscard]] int descriptor() const { return file_.get(); }

  void write(std::string_view bytes) { write_all(file_.get(), bytes, name_); }

  /// Makes what was written durable, if keys will be remembered on the strength of it, and puts a file in
  /// place.
  void finish(bool must_last);

 private:
  std::string path_;
  std::string name_;
  std::string aside_;
  Descriptor file_;
};

}  // namespace dedupd::pipe
