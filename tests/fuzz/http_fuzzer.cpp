// The first byte says where the request is cut.

#include <array>
#include <optional>
#include <string>

#include "base/errors.hpp"
#include "fuzz/fuzz.hpp"
#include "protocol/http_reader.hpp"

namespace dedupd::fuzz {
namespace {

/// The method, the path and the body; nothing if the request is refused or incomplete.
std::optional<std::string> read_request(std::string_view bytes, std::size_t step) try {
  protocol::HttpReader reader;
  protocol::HttpHead head;
  std::optional<std::string> request;
  std::string arrived;
  for (std::size_t at = 0; at < bytes.size() && !(request && reader.is_done()); at += step) {
    arrived += bytes.substr(at, step);
    std::string_view unread = arrived;
    if (!request && reader.read_head(unread, head)) request = head.method + " " + head.path + "\n";
    std::array<char, 100> block{};
    for (std::size_t count = 1; request && count > 0 && !reader.is_done();) {
      count = reader.read_body(unread, block);
      request->append(block.data(), count);
    }
    arrived = std::string(unread);
  }
  return request && reader.is_done() ? request : std::nullopt;
} catch (const DataError&) {
  return std::nullopt;
}

}  // namespace

void try_input(std::string_view input) {
  if (input.empty()) return;
  const std::optional<std::string> whole = read_request(input.substr(1), input.size());
  const std::optional<std::string> cut =
      read_request(input.substr(1), 1U + static_cast<unsigned char>(input[0]) % 32U);
  expect(!whole || !cut || whole == cut, "a request does not depend on the cuts");
}

}  // namespace dedupd::fuzz
