#pragma once

// ThreadSanitizer cannot know that a vector store is atomic word by word, so it gets the portable code.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define DEDUPD_HAS_AVX2_LAYOUT

#include <immintrin.h>

#include "filter/layouts.hpp"

namespace dedupd::filter {

/// The blocked layout, half a line at a time. Only for a processor that has AVX2.
class BlockedLayoutAvx2 : public BlockedLayout {
 public:
  using BlockedLayout::BlockedLayout;

  [[gnu::target("avx2")]] static bool test(const Word* line, std::uint64_t pattern) {
    const auto* halves = reinterpret_cast<const __m256i*>(line);
    const __m256i missing = _mm256_or_si256(_mm256_andnot_si256(halves[0], masks(pattern)),
                                            _mm256_andnot_si256(halves[1], masks(pattern >> 24U)));
    return _mm256_testz_si256(missing, missing) != 0;
  }

  [[gnu::target("avx2")]] static void set(Word* line, std::uint64_t pattern) {
    auto* halves = reinterpret_cast<__m256i*>(line);
    halves[0] = _mm256_or_si256(halves[0], masks(pattern));
    halves[1] = _mm256_or_si256(halves[1], masks(pattern >> 24U));
  }

 private:
  [[gnu::target("avx2")]] static __m256i masks(std::uint64_t pattern) {
    const __m256i shifted = _mm256_srlv_epi64(_mm256_set1_epi64x(static_cast<long long>(pattern)),
                                              _mm256_setr_epi64x(0, 6, 12, 18));
    return _mm256_sllv_epi64(_mm256_set1_epi64x(1), _mm256_and_si256(shifted, _mm256_set1_epi64x(63)));
  }
};

}  // namespace dedupd::filter

#endif
