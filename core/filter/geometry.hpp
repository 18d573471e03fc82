#pragma once

#include <cstdint>
#include <string_view>

namespace dedupd::filter {

enum class Layout : std::uint8_t {
  classic,  ///< k bits anywhere among m.
  blocked,  ///< One bit in each of the eight words of k / 8 cache lines.
};

inline constexpr unsigned words_per_line = 8;
inline constexpr unsigned bits_per_line = 64 * words_per_line;
inline constexpr unsigned most_regions = 64;

/// All that decides which bits a fingerprint has.
struct Geometry {
  Layout layout = Layout::blocked;
  std::uint64_t bits = 0;    ///< m
  std::uint32_t hashes = 0;  ///< k
  /// A blocked array is cut into this many parts, a power of two, and a key's lines all lie in one.
  std::uint32_t regions = 1;

  [[nodiscard]] std::uint64_t words() const { return (bits + 63) / 64; }
  [[nodiscard]] std::uint64_t bytes() const { return words() * 8; }
  [[nodiscard]] std::uint32_t lines_per_key() const { return hashes / words_per_line; }
  /// A region has one slice for each of a key's lines, so those never coincide.
  [[nodiscard]] std::uint64_t lines_per_slice() const {
    return bits / bits_per_line / regions / lines_per_key();
  }

  friend bool operator==(const Geometry&, const Geometry&) = default;
};

constexpr std::string_view name_of(Layout layout) {
  return layout == Layout::classic ? "classic" : "blocked";
}

}  // namespace dedupd::filter
