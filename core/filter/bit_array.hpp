#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace dedupd::filter {

using Word = std::atomic<std::uint64_t>;
static_assert(Word::is_always_lock_free && sizeof(Word) == 8);

/// Zeroed atomic words that all workers share. Pages cost memory only once they are written.
class BitArray {
 public:
  /// Throws std::bad_alloc.
  explicit BitArray(std::uint64_t words);
  BitArray(const BitArray&) = delete;
  BitArray& operator=(const BitArray&) = delete;
  ~BitArray();

  [[nodiscard]] Word* data() const { return words_.data(); }

  /// For loading, before the array is shared.
  [[nodiscard]] std::span<char> raw_bytes() const;

  /// Safe while bits are being set: it yields at least the bits that were set before the call.
  void copy_words(std::uint64_t first, std::span<std::uint64_t> into) const;

  /// The number of set bits: exact for a small array, and scaled up from a sample for a large one.
  [[nodiscard]] double sample_set_bits() const;

 private:
  std::span<char> mapping_;
  std::span<Word> words_;
};

}  // namespace dedupd::filter
