#pragma once

#include <atomic>
#include <cstdint>

namespace dedupd {

/// A number of bytes that several owners share. Safe to use from any thread.
class Budget {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  [[nodiscard]] std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t available() const {
    const std::uint64_t now = used();
    return now < limit_ ? limit_ - now : 0;
  }

 private:
  friend class Lease;
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_{0};
};

/// One owner's part of a budget, given back on destruction. The budget must outlive it.
class Lease {
 public:
  explicit Lease(Budget& budget) : budget_(budget) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { resize(0); }

  /// For memory that must be held whatever the limit says.
  void resize(std::uint64_t bytes) {
    if (bytes != bytes_) budget_.used_.fetch_add(bytes - bytes_, std::memory_order_relaxed);
    bytes_ = bytes;
  }

  /// Changes nothing, and returns false, if growing would pass the limit.
  [[nodiscard]] bool try_resize(std::uint64_t bytes) {
    const std::uint64_t before = bytes_;
    resize(bytes);
    if (bytes <= before || budget_.used() <= budget_.limit()) return true;
    resize(before);
    return false;
  }

 private:
  Budget& budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace dedupd
