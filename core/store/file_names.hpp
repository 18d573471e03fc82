#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dedupd::store {

inline constexpr const char* manifest_name = "manifest";

inline std::string journal_name(std::uint64_t number) {
  return "journal-" + std::to_string(number);
}

inline std::string generation_name(std::uint64_t id, std::uint64_t save) {
  return "generation-" + std::to_string(id) + "-" + std::to_string(save);
}

inline std::optional<std::uint64_t> journal_number(std::string_view name) {
  std::uint64_t number = 0;
  const std::string_view digits = name.substr(name.find('-') + 1);
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return journal_name(number) == name ? std::optional(number) : std::nullopt;
}

/// Whether a name is that of a journal or a generation's bits.
inline bool holds_keys(std::string_view name) {
  return journal_number(name) || (name.starts_with("generation-") &&
                                  name.find_first_not_of("0123456789-", 11) == std::string_view::npos);
}

}  // namespace dedupd::store
