#pragma once

#include <string>
#include <string_view>

namespace dedupd::key {

/// Whether each backslash in `text` starts an escape that JSON allows.
bool escapes_are_valid(std::string_view text);

/// The characters of a JSON string, given what stands between its quotes, with valid escapes. A lone
/// surrogate gets the three bytes that UTF-8 would give it, which no valid text has. The result lives in
/// `raw` or in `scratch`.
std::string_view unescape(std::string_view raw, std::string& scratch);

}  // namespace dedupd::key
