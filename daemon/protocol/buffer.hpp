#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace dedupd::protocol {

/// Bytes with room after them that a read can fill, without zeroing that room first.
class Buffer {
 public:
  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  std::span<char> space(std::size_t wanted) {
    if (size_ + wanted > capacity_) reallocate(size_ + std::max(wanted, size_ / 2) + 512);
    return {bytes_.get() + size_, wanted};
  }
  void filled(std::size_t count) { size_ += count; }

  void append(std::string_view text) { filled(text.copy(space(text.size()).data(), text.size())); }
  void clear() { size_ = 0; }

  void drop_front(std::size_t count) {
    std::copy(bytes_.get() + count, bytes_.get() + size_, bytes_.get());
    size_ -= count;
  }

  void shrink() {
    if (capacity_ > 2 * size_ + 2048) reallocate(size_);
  }

 private:
  void reallocate(std::size_t capacity) {
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(*-c-arrays)
    std::copy_n(bytes_.get(), size_, larger.get());
    bytes_ = std::move(larger);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> bytes_;  // NOLINT(*-c-arrays)
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace dedupd::protocol
