#pragma once

#include <cstdint>

#include "filter/geometry.hpp"

namespace dedupd::filter {

/// The chance that a fresh key finds all its bits set, once `keys` keys are in.
double error_rate(const Geometry& geometry, std::uint64_t keys);

/// The share of bits that `keys` keys are expected to set.
double expected_fill(const Geometry& geometry, std::uint64_t keys);

/// An array whose error rate at `keys` keys is at most `rate`.
Geometry size_array(Layout layout, std::uint64_t keys, double rate);

/// What the textbook filter needs for `rate`.
double textbook_bits_per_key(double rate);

}  // namespace dedupd::filter
