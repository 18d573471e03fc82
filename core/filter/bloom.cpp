#include "filter/bloom.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "filter/blocked_avx2.hpp"
#include "filter/layouts.hpp"

namespace dedupd::filter {
namespace {

constexpr std::size_t lookahead = 32;
constexpr std::size_t block_keys = 2048;

/// Calls visit(i, spot) for each i below count, having asked memory for the spot `lookahead` steps before.
template <class Locate, class Visit>
void visit_prefetched(const Word* words, std::size_t count, Locate locate, Visit visit) {
  std::array<Spot, lookahead> ring;  // NOLINT(*-member-init): each entry is written before it is read.
  const auto fetch = [&](std::size_t i) {
    ring[i % lookahead] = locate(i);
    __builtin_prefetch(words + ring[i % lookahead].word);
  };
  for (std::size_t i = 0; i < std::min(count, lookahead); ++i) fetch(i);
  for (std::size_t i = 0; i < count; ++i) {
    const Spot spot = ring[i % lookahead];
    if (i + lookahead < count) fetch(i + lookahead);
    visit(i, spot);
  }
}

/// Each round looks only at the keys that passed the one before, so most fresh keys cost one miss.
template <class Layout>
void mark_in(const Layout layout, const Word* words, std::span<const Fingerprint> keys,
             std::span<std::uint8_t> present) {
  std::array<std::uint32_t, block_keys> candidates;  // NOLINT(*-member-init): as above.
  for (std::size_t first = 0; first < keys.size(); first += block_keys) {
    std::size_t count = 0;
    for (std::size_t i = first; i < std::min(keys.size(), first + block_keys); ++i) {
      candidates[count] = static_cast<std::uint32_t>(i);
      count += present[i] == 0 ? 1 : 0;
    }
    for (unsigned round = 0; round < layout.rounds() && count > 0; ++round) {
      std::size_t kept = 0;
      visit_prefetched(
          words, count, [&](std::size_t i) { return layout.locate(keys[candidates[i]], round); },
          [&](std::size_t i, Spot spot) {
            candidates[kept] = candidates[i];
            kept += static_cast<std::size_t>(Layout::test(words + spot.word, spot.pattern));
          });
      count = kept;
    }
    for (std::size_t i = 0; i < count; ++i) present[candidates[i]] = 1;
  }
}

template <class Layout>
void insert_in(const Layout layout, Word* words, std::span<const Fingerprint> keys) {
  for (unsigned round = 0; round < layout.rounds(); ++round) {
    visit_prefetched(
        words, keys.size(), [&](std::size_t i) { return layout.locate(keys[i], round); },
        [&](std::size_t, Spot spot) { Layout::set(words + spot.word, spot.pattern); });
  }
}

#ifdef DEDUPD_HAS_AVX2_LAYOUT
template <class Action>
[[gnu::target("avx2,bmi2"), gnu::flatten]] void with_avx2(const Geometry& geometry, Action action) {
  action(BlockedLayoutAvx2(geometry));
}
#endif

template <class Action>
void with_layout(const Geometry& geometry, Action action) {
  if (geometry.layout == Layout::classic) return action(ClassicLayout(geometry));
#ifdef DEDUPD_HAS_AVX2_LAYOUT
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return with_avx2(geometry, action);
#endif
  action(BlockedLayout(geometry));
}

}  // namespace

void Bloom::mark_present(std::span<const Fingerprint> keys, std::span<std::uint8_t> present) const {
  with_layout(geometry_, [&](auto layout) { mark_in(layout, bits_.data(), keys, present); });
}

void Bloom::prefetch(const Fingerprint& key) const {
  with_layout(geometry_, [&](auto layout) {
    for (unsigned round = 0; round < layout.rounds(); ++round) {
      const Word* word = bits_.data() + layout.locate(key, round).word;
      __builtin_prefetch(word);
      asm volatile("" : : "r"(word));  // GCC drops a loop that only prefetches.
    }
  });
}

void Bloom::insert(std::span<const Fingerprint> keys) {
  with_layout(geometry_, [&](auto layout) { insert_in(layout, bits_.data(), keys); });
}

std::vector<std::uint64_t> Bloom::bit_positions(const Fingerprint& key) const {
  std::vector<std::uint64_t> positions;
  for (unsigned i = 0; i < geometry_.hashes; ++i) {
    if (geometry_.layout == Layout::classic) {
      const Spot spot = ClassicLayout(geometry_).locate(key, i);
      positions.push_back(spot.word * 64 + static_cast<unsigned>(std::countr_zero(spot.pattern)));
    } else {
      const Spot spot = BlockedLayout(geometry_).locate(key, i / words_per_line);
      const unsigned word = i % words_per_line;
      positions.push_back((spot.word + word) * 64 + BlockedLayout::bit_in_word(spot.pattern, word));
    }
  }
  return positions;
}

}  // namespace dedupd::filter
