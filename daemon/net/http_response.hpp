#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/parcel.hpp"
#include "protocol/http_reader.hpp"

namespace dedupd::net {

struct HttpStatus {
  std::string_view line;     ///< Such as "200 OK".
  std::string_view headers;  ///< Each ends in CRLF.
};

/// Frames the answer to one request. The body is held back while it is small, so that a failure late in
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
  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] bool holds_claims() const { return claims_.claims > 0; }

  /// Has the claims so far committed once the body so far is delivered, which starts streaming it.
  void commit_claims_early();
  void abandon_claims(Dispatcher& dispatcher) { claims_.abandon_claims(dispatcher); }

  /// Drops the events that are held, for an answer that the client will not take for its events.
  void drop_claimed();

  static constexpr HttpStatus ok{"200 OK", ""};

 private:
  void send_head(const HttpStatus& status, const std::string& framing);

  std::string_view content_type_;
  bool is_head_;
  bool uses_chunks_;
  Send send_;
  std::vector<Parcel> held_;
  Parcel claims_;  ///< Has no bytes.
  std::size_t held_bytes_ = 0;
  bool is_streaming_ = false;
};

}  // namespace dedupd::net
