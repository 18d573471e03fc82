#pragma once

#include <string>
#include <string_view>

#include "net/parcel.hpp"
#include "protocol/http_reader.hpp"

namespace dedupd::net {

struct HttpStatus {
  std::string_view line;     ///< Such as "200 OK".
  std::string_view headers;  ///< Each ends in CRLF.
};

inline constexpr HttpStatus http_ok{"200 OK", ""};
inline constexpr HttpStatus http_unavailable{"503 Service Unavailable", "Retry-After: 1\r\n"};
inline constexpr std::string_view plain_text = "text/plain; charset=utf-8";

/// Frames the answer to one request. The body is gathered until it is streamed, so that a failure late in
/// the request can still decide the status. Claims wait for the end of the answer, since most clients read
/// nothing of one that breaks off.
class HttpResponse {
 public:
  using Send = std::function<void(Parcel)>;

  HttpResponse(const protocol::HttpHead& request, std::string_view content_type, Send send)
      : content_type_(content_type),
        is_head_(request.method == "HEAD"),
        uses_chunks_(request.understands_chunks),
        send_(std::move(send)) {}

  void add(Parcel parcel);

  /// Commits to 200, and sends the body as it comes.
  void start_streaming();

  /// If it is too late to tell a failure, the body is left without its last chunk.
  void end(const HttpStatus& status, bool closes);

  [[nodiscard]] bool is_streaming() const { return is_streaming_; }
  [[nodiscard]] std::size_t gathered_bytes() const { return gathered_.size(); }
  [[nodiscard]] bool has_claims() const { return !claims_.empty(); }

  /// Has the claims so far committed once the body so far is delivered, which starts streaming it.
  void commit_claims_early();
  void release_claims() { claims_.release(); }
  void drop_gathered() { gathered_.clear(); }

 private:
  void send_head(const HttpStatus& status, const std::string& framing);

  std::string_view content_type_;
  bool is_head_;
  bool uses_chunks_;
  Send send_;
  std::string gathered_;
  engine::Claims claims_;
  bool is_streaming_ = false;
};

}  // namespace dedupd::net
