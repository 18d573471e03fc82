#pragma once

// Values as people type them. Each parser throws ConfigError, saying what is allowed.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace dedupd::config {

/// 10000000, 1e7, 10M, 10_000_000, 4GiB.
std::uint64_t parse_amount(std::string_view text, std::uint64_t least, std::uint64_t most);

/// 1e-9, 0.001, 0.1%.
double parse_rate(std::string_view text);

/// 500ms, 90s, 1h30m, 7 days.
Duration parse_duration(std::string_view text);

bool parse_switch(std::string_view text);

/// The position of `text` among `choices`, which are written a|b|c.
std::size_t parse_choice(std::string_view text, std::string_view choices);

/// The name of a filter or listener, which is also a file name and a metric label.
std::string parse_name(std::string_view text);

std::vector<std::string_view> split(std::string_view text, std::string_view separators);

}  // namespace dedupd::config
