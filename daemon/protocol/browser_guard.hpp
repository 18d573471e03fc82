#pragma once

#include <string>
#include <string_view>

namespace dedupd::protocol {

/// Tells whether a stream of lines is really an HTTP request. A web page can make a visitor's browser post
/// to any port, and the lines of the body would be taken as events.
class BrowserGuard {
 public:
  /// A text log may well start with a request line, so for text the next line must look like a header too.
  explicit BrowserGuard(bool is_text) : is_text_(is_text) {}

  /// Takes the next bytes of the stream.
  bool sees_http(std::string_view bytes);

 private:
  enum class Stage : std::uint8_t { method, request_line, header_name, harmless };

  bool is_text_;
  Stage stage_ = Stage::method;
  std::string method_;
  std::string tail_;  ///< Of the first line.
};

}  // namespace dedupd::protocol
