#include "protocol/browser_guard.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace dedupd::protocol {

bool BrowserGuard::sees_http(std::string_view bytes) {
  constexpr std::array<std::string_view, 7> methods{"GET",     "POST",   "PUT",  "HEAD",
                                                    "OPTIONS", "DELETE", "PATCH"};
  for (const char c : bytes) {
    switch (stage_) {
      case Stage::method:
        if (is_letter(c) && method_.size() < 8) {
          method_ += c;
        } else {
          stage_ =
              c == ' ' && std::ranges::count(methods, method_) > 0 ? Stage::request_line : Stage::harmless;
        }
        break;
      case Stage::request_line:
        tail_ += c;
        if (tail_.size() > 16) tail_.erase(0, 1);
        if (c != '\n') break;
        stage_ = trim(tail_).ends_with(" HTTP/1.1") || trim(tail_).ends_with(" HTTP/1.0") ? Stage::header_name
                                                                                          : Stage::harmless;
        if (stage_ == Stage::header_name && !is_text_) return true;
        break;
      case Stage::header_name:
        if (c == ':') return true;
        if (!is_letter(c) && c != '-') stage_ = Stage::harmless;
        break;
      case Stage::harmless: return false;
    }
  }
  return false;
}

}  // namespace dedupd::protocol
