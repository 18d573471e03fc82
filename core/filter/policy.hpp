#pragma once

// The arithmetic of growth, windows and the error budget, apart from any memory.

#include <optional>
#include <span>

#include "filter/shape.hpp"

namespace dedupd::filter {

/// The keys that a shape expects: its `capacity`, or m·ln2/k.
std::uint64_t expected_keys(const Shape& shape);

/// The ceiling that a shape asks for: its `error_rate`, or what follows from m and k.
double asked_ceiling(const Shape& shape);

/// Whether a generation was opened under the ceiling that is asked now.
bool has_asked_ceiling(const Shape& shape, const GenerationInfo& generation);

/// The ceiling in force. It is above the asked one while generations from looser settings are live.
double ceiling_with(const Shape& shape, std::span<const GenerationInfo> live);

/// How many of the oldest generations `when_full = forget` drops before it opens another.
std::size_t generations_to_forget(const Shape& shape, std::span<const GenerationInfo> live);

struct Need {
  Duration now{};
  std::uint64_t keys = 1;  ///< The generation must take at least this many.
  std::uint64_t most_bytes = UINT64_MAX;
};

/// The generation to follow `live` (oldest first), or nothing if the filter is full. Its id is left 0.
std::optional<GenerationInfo> next_generation(const Shape& shape, std::span<const GenerationInfo> live,
                                              const Need& need);

/// What a filter takes once the expected keys are in, or arrive steadily.
struct Footprint {
  GenerationInfo newest;
  std::size_t generations = 0;
  std::uint64_t bits = 0;
  std::uint64_t bytes = 0;
  double error_rate = 0;
  double mean_error_rate = 0;  ///< Over the arrival of the expected keys.
};

Footprint footprint(const Shape& shape);

}  // namespace dedupd::filter
