#include "protocol/http_reader.hpp"

#include <optional>
#include <utility>
#include <vector>

// Asio 1.74 forgets <utility>.
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "protocol/inflater.hpp"

namespace dedupd::protocol {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t longest_head = 16U << 10U;

template <class Text>
std::string_view view_of(const Text& text) {
  return {text.data(), text.size()};
}

}  // namespace

struct HttpReader::State {
  http::request_parser<http::buffer_body> parser;
  bool is_gzip = false;
  std::optional<Inflater> inflater;  ///< Made late, so that a request that is refused never has one.
  bool is_unpacked = false;

  /// False if it got nowhere.
  bool put(std::string_view& bytes) {
    if (bytes.empty()) return false;
    boost::system::error_code error;
    const std::size_t used = parser.put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    bytes.remove_prefix(used);
    if (error == http::error::need_more && bytes.size() > longest_head) error = http::error::header_limit;
    if (error && error != http::error::need_more && error != http::error::need_buffer) {
      throw DataError("bad HTTP: " + error.message());
    }
    return used > 0;
  }

  std::size_t read_raw_body(std::string_view& bytes, std::span<char> into) {
    http::buffer_body::value_type& body = parser.get().body();
    body.data = into.data();
    body.size = into.size();
    while (!parser.is_done() && body.size > 0 && put(bytes)) {
    }
    return into.size() - body.size;
  }
};

HttpReader::HttpReader() : state_(std::make_unique<State>()) {
  state_->parser.header_limit(longest_head);
  state_->parser.body_limit(UINT64_MAX);
}

HttpReader::~HttpReader() = default;

bool HttpReader::read_head(std::string_view& bytes, HttpHead& head) {
  state_->put(bytes);
  const auto& parser = state_->parser;
  if (!parser.is_header_done()) return false;
  const auto& request = parser.get();
  const std::string_view target = view_of(request.target());
  const std::string_view authorization = view_of(request[http::field::authorization]);
  const std::string encoding = lower_case(view_of(request[http::field::content_encoding]));
  constexpr std::string_view scheme = "bearer ";
  const bool is_bearer = lower_case(authorization.substr(0, scheme.size())) == scheme;
  head = {.method = std::string(view_of(request.method_string())),
          .path = std::string(target.substr(0, target.find('?'))),
          .encoding = encoding == "identity" ? "" : encoding,
          .bearer_token = std::string(is_bearer ? trim(authorization.substr(scheme.size())) : ""),
          .has_origin = request.count(http::field::origin) > 0,
          .expects_continue = lower_case(view_of(request[http::field::expect])) == "100-continue",
          .keep_alive = parser.keep_alive() && request.version() >= 11,
          .is_chunked = parser.chunked(),
          .understands_chunks = request.version() >= 11};
  state_->is_gzip = head.is_gzip();
  return true;
}

std::size_t HttpReader::read_body(std::string_view& bytes, std::span<char> into) {
  State& state = *state_;
  if (!state.is_gzip) return state.read_raw_body(bytes, into);
  if (!state.inflater) state.inflater.emplace();
  const auto read_packed = [&](std::span<char> block) { return state.read_raw_body(bytes, block); };
  if (const std::size_t count = state.inflater->read(into, read_packed); count > 0) return count;
  if (state.parser.is_done()) {
    state.inflater->check_complete();
    state.is_unpacked = true;
  }
  return 0;
}

bool HttpReader::is_done() const {
  return state_->is_gzip ? state_->is_unpacked : state_->parser.is_done();
}

std::size_t HttpReader::memory_bytes() const {
  return state_->inflater ? Inflater::memory_bytes : 0;
}

}  // namespace dedupd::protocol
