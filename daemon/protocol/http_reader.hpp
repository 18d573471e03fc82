#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace dedupd::protocol {

struct HttpHead {
  std::string method;
  std::string path;      ///< Without a query.
  std::string encoding;  ///< In lower case; empty for none.
  std::string bearer_token;
  bool has_origin = false;
  bool expects_continue = false;
  bool keep_alive = false;
  bool is_chunked = false;
  bool understands_chunks = false;

  [[nodiscard]] bool is_gzip() const { return encoding == "gzip" || encoding == "x-gzip"; }
};

/// Reads one HTTP request from bytes, undoing chunks and gzip in bounded memory. Each call takes what it
/// can from the front of `bytes`, and throws DataError for a malformed request.
class HttpReader {
 public:
  HttpReader();
  ~HttpReader();

  /// False until the head is complete.
  bool read_head(std::string_view& bytes, HttpHead& head);

  /// Returns the number of bytes put in `into`; zero if it needs more, or is done.
  std::size_t read_body(std::string_view& bytes, std::span<char> into);

  [[nodiscard]] bool is_done() const;
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dedupd::protocol
