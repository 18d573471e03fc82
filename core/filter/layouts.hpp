#pragma once

// How a fingerprint becomes bits. This is part of the stored format: see docs/state-format.md.

#include <cstdint>

#include "base/fingerprint.hpp"
#include "filter/bit_array.hpp"
#include "filter/geometry.hpp"

namespace dedupd::filter {

/// Where one round of a key's probe falls: a word, or the first word of a line, and the bits wanted there.
struct Spot {
  std::uint64_t word;
  std::uint64_t pattern;
};

__extension__ using Wide = unsigned __int128;

/// The i-th hash of a key. Double hashing alone leaves an error floor near n/m², so its result is mixed.
inline std::uint64_t nth_hash(const Fingerprint& key, std::uint64_t i) {
  const std::uint64_t x = key.low + i * (key.high | 1U);
  const Wide product = Wide{x} * (x ^ 0x9E3779B97F4A7C15U);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// Maps a hash evenly onto [0, range), as `mod` would, without a division.
inline std::uint64_t scale(std::uint64_t hash, std::uint64_t range) {
  return static_cast<std::uint64_t>((Wide{hash} * range) >> 64U);
}

/// One bit a round. Any key can fall on any word, so setting takes a locked OR.
class ClassicLayout {
 public:
  explicit ClassicLayout(const Geometry& geometry) : bits_(geometry.bits), hashes_(geometry.hashes) {}

  [[nodiscard]] unsigned rounds() const { return hashes_; }

  [[nodiscard]] Spot locate(const Fingerprint& key, unsigned round) const {
    const std::uint64_t bit = scale(nth_hash(key, round), bits_);
    return {bit / 64, std::uint64_t{1} << (bit % 64)};
  }

  static bool test(const Word* word, std::uint64_t mask) {
    return (word->load(std::memory_order_relaxed) & mask) != 0;
  }

  static void set(Word* word, std::uint64_t mask) { word->fetch_or(mask, std::memory_order_relaxed); }

 private:
  std::uint64_t bits_;
  unsigned hashes_;
};

/// One cache line a round; six bits of the pattern pick the bit in each word. A region has one writer
/// at a time, so setting needs no locked instruction, which would cost several times the cache miss.
class BlockedLayout {
 public:
  explicit BlockedLayout(const Geometry& geometry)
      : regions_(geometry.regions),
        slice_lines_(geometry.lines_per_slice()),
        lines_(geometry.lines_per_key()) {}

  [[nodiscard]] unsigned rounds() const { return lines_; }

  [[nodiscard]] Spot locate(const Fingerprint& key, unsigned round) const {
    const std::uint64_t slice = scale(key.high, regions_) * lines_ + round;
    const std::uint64_t line = slice * slice_lines_ + scale(nth_hash(key, 2ULL * round), slice_lines_);
    return {line * words_per_line, nth_hash(key, 2ULL * round + 1)};
  }

  static unsigned bit_in_word(std::uint64_t pattern, unsigned word) { return (pattern >> (6 * word)) & 63U; }

  static bool test(const Word* line, std::uint64_t pattern) {
    std::uint64_t all = 1;
    for (unsigned i = 0; i < words_per_line; ++i) {
      all &= line[i].load(std::memory_order_relaxed) >> bit_in_word(pattern, i);
    }
    return all != 0;
  }

  static void set(Word* line, std::uint64_t pattern) {
    for (unsigned i = 0; i < words_per_line; ++i) {
      const std::uint64_t bit = std::uint64_t{1} << bit_in_word(pattern, i);
      line[i].store(line[i].load(std::memory_order_relaxed) | bit, std::memory_order_relaxed);
    }
  }

 private:
  std::uint64_t regions_;
  std::uint64_t slice_lines_;
  unsigned lines_;
};

}  // namespace dedupd::filter
