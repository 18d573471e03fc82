#include "protocol/wrong_form.hpp"

#include <fmt/format.h>

#include <array>
#include <string>

#include "base/errors.hpp"
#include "base/fault.hpp"
#include "base/text.hpp"

namespace dedupd::protocol {

void check_is_text(std::string_view start, std::string_view gzip_advice) {
  if (start.starts_with("\x1F\x8B\x08")) throw DataError("this is gzip; " + std::string(gzip_advice));
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> packers{
      {{"\xFD\x37zXZ", "xz"}, {"\x28\xB5\x2F\xFD", "zstd"}, {"BZh91AY&SY", "bzip2"}}};
  for (const auto& [magic, tool] : packers) {
    if (start.starts_with(magic))
      throw DataError(fmt::format("this is packed; unpack it with: {} -dc", tool));
  }
  if (starts_as_utf16(start)) throw DataError(std::string(describe(Fault::utf16).sentence));
}

void check_is_not_pretty(std::string_view start) {
  start = trim(without_byte_order_mark(start));
  const std::string_view first = trim(start.substr(0, start.find('\n')));
  // A lone brace before an ordinary event is just a line that was cut off.
  if (first == "[" || first == "[{" || (first == "{" && trim(start.substr(1)).starts_with('"'))) {
    throw DataError(std::string(describe(Fault::pretty_printed).sentence));
  }
}

std::string_view advice_for_only_line(std::string_view start, bool is_json) {
  start = trim(without_byte_order_mark(start));
  if (start.substr(0, start.find('\n')).find('\r') != std::string_view::npos) {
    return "if its lines end in CR alone, convert it with: tr '\\r' '\\n'";
  }
  if (is_json && starts_as_array_of_objects(start)) {
    return "it is one JSON array; to get an event a line, convert it with: jq -c '.[]'";
  }
  return "";
}

}  // namespace dedupd::protocol
