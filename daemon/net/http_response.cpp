#include "net/http_response.hpp"

#include <fmt/format.h>

#include <utility>

namespace dedupd::net {

void HttpResponse::send_head(const HttpStatus& status, const std::string& framing) {
  send_(
      {.bytes = fmt::format("HTTP/1.1 {}\r\n{}Content-Type: {}\r\nX-Content-Type-Options: nosniff\r\n{}\r\n",
                            status.line, status.headers, content_type_, framing)});
}

void HttpResponse::add(Parcel parcel) {
  claims_.add(std::move(parcel.claims));
  if (!is_streaming_) {
    gathered_ += parcel.bytes;
  } else if (!parcel.bytes.empty()) {
    if (uses_chunks_) send_({.bytes = fmt::format("{:x}\r\n", parcel.bytes.size())});
    if (uses_chunks_) parcel.bytes += "\r\n";
    send_({.bytes = std::move(parcel.bytes)});
  }
}

void HttpResponse::start_streaming() {
  if (std::exchange(is_streaming_, true)) return;
  send_head(http_ok, uses_chunks_ ? "Transfer-Encoding: chunked\r\n" : "Connection: close\r\n");
  add({.bytes = std::exchange(gathered_, {})});
}

void HttpResponse::commit_claims_early() {
  if (!has_claims()) return;
  start_streaming();
  send_({.claims = std::move(claims_)});
}

void HttpResponse::end(const HttpStatus& status, bool closes) {
  std::string rest;
  if (!is_streaming_) {
    send_head(status, fmt::format("Content-Length: {}\r\n{}", gathered_.size(),
                                  closes ? "Connection: close\r\n" : ""));
    if (!is_head_) rest = std::exchange(gathered_, {});
  } else if (status.line == http_ok.line && uses_chunks_) {
    rest = "0\r\n\r\n";
  }
  send_({.bytes = std::move(rest), .claims = std::move(claims_)});
}

}  // namespace dedupd::net
