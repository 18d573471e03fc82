#pragma once

#include <cstdint>

#include "base/clock.hpp"
#include "filter/geometry.hpp"

namespace dedupd::filter {

enum class WhenFull : std::uint8_t { grow, forget, refuse, saturate };

/// The size that a user asks of a filter: `capacity` and `error_rate`, or else `m` and `k`.
struct Shape {
  std::uint64_t capacity = 0;
  double error_rate = 0;
  std::uint64_t m = 0;
  std::uint32_t k = 0;
  Duration window{};  ///< Zero for none.
  WhenFull when_full = WhenFull::grow;

  [[nodiscard]] Layout layout() const { return m > 0 ? Layout::classic : Layout::blocked; }
  [[nodiscard]] bool has_window() const { return window > Duration::zero(); }

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// A generation without its bits. Times are on the filter's own age line, which runs across restarts.
struct GenerationInfo {
  std::uint64_t id = 0;
  Geometry geometry;
  std::uint64_t capacity = 0;
  // The filter's settings when the generation was opened.
  std::uint64_t expected = 0;
  double ceiling = 0;
  Duration window{};
  // What it has taken since.
  std::uint64_t keys = 0;
  Duration first_key{};
  Duration last_key{};
  bool sealed = false;

  friend bool operator==(const GenerationInfo&, const GenerationInfo&) = default;
};

}  // namespace dedupd::filter
