#pragma once

#include <string_view>

namespace dedupd::cli {

/// To standard output. Throws IoError.
void print(std::string_view text);

/// "dedupd: message" on stderr, for warnings and errors only.
void log_as_tool();

/// With times and levels on stderr, or with priorities if that is the journal.
void log_as_daemon();

}  // namespace dedupd::cli
