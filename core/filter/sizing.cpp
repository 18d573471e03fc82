#include "filter/sizing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace dedupd::filter {
namespace {

using std::numbers::ln2;

// The formulas give the mean over all secrets, and a tiny array strays far from its mean.
constexpr std::uint64_t fewest_keys = 1024;
// With this many keys in a region, uneven regions add under 1% to the rate, which the margin covers.
constexpr std::uint64_t fewest_keys_per_region = 1U << 17U;
constexpr double margin = 0.98;
constexpr unsigned most_lines_per_key = 32;
// Each further line costs a cache miss for every key, so it has to save this much memory.
constexpr double worthwhile_saving = 0.93;

/// The chance that eight random bits, one a word, are set in a line that has taken Poisson(load) keys.
double line_error_rate(double load) {
  if (load > 600) return std::pow(1 - std::exp(-load / 64), words_per_line);  // exp(-load) would vanish.
  double chance = std::exp(-load);
  double clear = 1;
  double sum = 0;
  const auto last = static_cast<unsigned>(load + 12 * std::sqrt(load) + 30);
  for (unsigned keys = 1; keys <= last; ++keys) {
    chance *= load / keys;
    clear *= 63.0 / 64;
    const double two = (1 - clear) * (1 - clear);
    sum += chance * two * two * two * two;
  }
  return sum;
}

double highest_load(double line_rate) {
  double low = 1e-6;
  double high = 600;
  for (int step = 0; step < 32; ++step) {
    const double middle = std::sqrt(low * high);
    (line_error_rate(middle) <= line_rate ? low : high) = middle;
  }
  return low;
}

Geometry size_blocked(std::uint64_t keys, double rate) {
  const auto load_with = [&](unsigned lines) { return highest_load(std::pow(rate, 1.0 / lines)); };
  unsigned lines = 1;
  while (lines < most_lines_per_key &&
         (load_with(lines) < 1 ||
          (lines + 1) / load_with(lines + 1) < worthwhile_saving * lines / load_with(lines))) {
    ++lines;
  }
  const std::uint64_t regions =
      std::bit_floor(std::clamp<std::uint64_t>(keys / fewest_keys_per_region, 1, most_regions));
  const auto slice = static_cast<std::uint64_t>(
      std::ceil(static_cast<double>(keys) / static_cast<double>(regions) / load_with(lines)));
  return {Layout::blocked, slice * lines * regions * bits_per_line, lines * words_per_line,
          static_cast<std::uint32_t>(regions)};
}

Geometry size_classic(std::uint64_t keys, double rate) {
  const double hashes = std::max(1.0, std::round(-std::log2(rate)));
  const double bits = -hashes * static_cast<double>(keys) / std::log1p(-std::pow(rate, 1 / hashes));
  return {Layout::classic, static_cast<std::uint64_t>(bits) + 2, static_cast<std::uint32_t>(hashes), 1};
}

}  // namespace

double expected_fill(const Geometry& geometry, std::uint64_t keys) {
  if (keys == 0) return 0;
  const double throws = static_cast<double>(keys) * geometry.hashes;
  return -std::expm1(throws * std::log1p(-1 / static_cast<double>(geometry.bits)));
}

double error_rate(const Geometry& geometry, std::uint64_t keys) {
  if (geometry.layout == Layout::classic) return std::pow(expected_fill(geometry, keys), geometry.hashes);
  const double load =
      static_cast<double>(keys) / static_cast<double>(geometry.regions * geometry.lines_per_slice());
  return std::pow(line_error_rate(load), geometry.lines_per_key());
}

Geometry size_array(Layout layout, std::uint64_t keys, double rate) {
  keys = std::max(keys, fewest_keys);
  return layout == Layout::classic ? size_classic(keys, rate * margin) : size_blocked(keys, rate * margin);
}

double textbook_bits_per_key(double rate) {
  return -std::log(rate) / (ln2 * ln2);
}

}  // namespace dedupd::filter
