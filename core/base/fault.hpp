#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace dedupd {

/// The CODE of an `error CODE: sentence` reply.
enum class ErrorCode : std::uint8_t { json, key, length, depth, full, storage, expired, command, denied };

inline constexpr std::array<std::string_view, 9> error_code_names{
    "json", "key", "length", "depth", "full", "storage", "expired", "command", "denied"};

/// Why a line cannot be judged.
enum class Fault : std::uint8_t {
  none,
  unclosed_string,
  control_character,
  bad_utf8,
  bad_escape,
  bad_number,
  expected_value,
  expected_name,
  expected_colon,
  expected_comma,
  cut_off,
  trailing_text,
  utf16,
  pretty_printed,
  too_deep,
  key_absent,
  key_empty,
  array_of_events,
  key_has_several_fields,
  too_long,
  no_buffer,
  unfinished,
  filter_full,
  too_many_claims,
  storage_failing,
  state_damaged,
  transaction_expired,
  no_filter,
  not_authenticated,
  last = not_authenticated,
};

struct FaultText {
  ErrorCode code;
  std::string_view sentence;
};

FaultText describe(Fault fault);

inline std::string_view name_of(ErrorCode code) {
  return error_code_names[static_cast<std::size_t>(code)];
}

}  // namespace dedupd
