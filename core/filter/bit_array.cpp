#include "filter/bit_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <new>

namespace dedupd::filter {

BitArray::BitArray(std::uint64_t words) {
  constexpr std::size_t huge_page = 2U << 20U;
  const std::size_t bytes = words * sizeof(Word);
  std::size_t length = bytes + huge_page;
  void* start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<char*>(start), length};
  std::align(huge_page, bytes, start, length);
  // Random probes miss the TLB on small pages. A kernel that declines only makes them slower.
  if (bytes >= huge_page) ::madvise(start, bytes, MADV_HUGEPAGE);
  words_ = {static_cast<Word*>(start), words};
}

BitArray::~BitArray() {
  ::munmap(mapping_.data(), mapping_.size());
}

std::span<char> BitArray::raw_bytes() const {
  return {reinterpret_cast<char*>(words_.data()), words_.size_bytes()};
}

void BitArray::copy_words(std::uint64_t first, std::span<std::uint64_t> into) const {
  const Word* from = words_.data() + first;
  for (std::uint64_t& word : into) word = (from++)->load(std::memory_order_relaxed);
}

double BitArray::sample_set_bits() const {
  const std::size_t stride = std::max<std::size_t>(words_.size() / 4096, 1);
  double set = 0;
  double sampled = 0;
  for (std::size_t i = 0; i < words_.size(); i += stride, ++sampled) {
    set += std::popcount(words_[i].load(std::memory_order_relaxed));
  }
  return set * static_cast<double>(words_.size()) / sampled;
}

}  // namespace dedupd::filter
