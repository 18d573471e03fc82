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
  if (parcel.claimant) claims_.claimant = parcel.claimant;
  claims_.claims += std::exchange(parcel.claims, 0);
  if (!is_streaming_) {
    held_bytes_ += parcel.bytes.size();
    held_.push_back(std::move(parcel));
    if (held_bytes_ > (1U << 20U)) start_streaming();
  } else if (uses_chunks_) {
    send_({.bytes = fmt::format("{:x}\r\n", parcel.bytes.size())});
    parcel.bytes += "\r\n";
    send_(std::move(parcel));
  } else {
    send_(std::move(parcel));
  }
}

void HttpResponse::start_streaming() {
  if (std::exchange(is_streaming_, true)) return;
  send_head(ok, uses_chunks_ ? "Transfer-Encoding: chunked\r\n" : "Connection: close\r\n");
  held_bytes_ = 0;
  for (Parcel& parcel : std::exchange(held_, {})) add(std::move(parcel));
}

void HttpResponse::commit_claims_early() {
  if (!holds_claims()) return;
  start_streaming();
  send_(std::exchange(claims_, {}));
}

void HttpResponse::drop_claimed() {
  claims_ = {};
  std::erase_if(held_, [&](const Parcel& parcel) {
    if (parcel.claimant) held_bytes_ -= parcel.bytes.size();
    return parcel.claimant != nullptr;
  });
}

void HttpResponse::end(const HttpStatus& status, bool closes) {
  if (is_streaming_) {
    if (status.line == ok.line && uses_chunks_) send_({.bytes = "0\r\n\r\n"});
  } else {
    send_head(status,
              fmt::format("Content-Length: {}\r\n{}", held_bytes_, closes ? "Connection: close\r\n" : ""));
  }
  for (Parcel& parcel : std::exchange(held_, {})) {
    if (!is_head_) send_(std::move(parcel));
  }
  if (holds_claims()) send_(std::exchange(claims_, {}));
}

}  // namespace dedupd::net
