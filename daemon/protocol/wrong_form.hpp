#pragma once

// Input that is not one event a line at all. Taken line by line, it would be mangled.

#include <string_view>

namespace dedupd::protocol {

/// Throws DataError if a stream is packed or UTF-16. `gzip_advice` says how to have it unpacked.
void check_is_text(std::string_view start, std::string_view gzip_advice);

/// Throws DataError if a stream starts as a JSON document of many lines.
void check_is_not_pretty(std::string_view start);

/// What a stream that turns out to be this one line was probably meant to be; empty if nothing suggests
/// itself.
std::string_view advice_for_only_line(std::string_view start, bool is_json);

}  // namespace dedupd::protocol
