#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/filter.hpp"

namespace dedupd::engine {

/// Claimed keys, which travel with their events. They are released unless they are committed.
class Claims {
 public:
  Claims() = default;
  Claims(Claims&&) noexcept = default;
  Claims& operator=(Claims&& other) noexcept;
  ~Claims() { release(); }

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] const std::vector<Fingerprint>& keys() const { return keys_; }
  /// Only if there are keys.
  [[nodiscard]] const Filter& filter() const { return *filter_; }

  [[nodiscard]] bool can_add(const Claims& more) const {
    return empty() || more.empty() || filter_ == more.filter_;
  }
  void add(Claims more);

  /// Records the keys, whose events are delivered. They are released even if that fails.
  Fault commit();
  void release() noexcept;

 private:
  friend class Claimant;
  Claims(std::shared_ptr<Filter> filter, std::vector<Fingerprint> keys)
      : filter_(std::move(filter)), keys_(std::move(keys)) {}

  std::shared_ptr<Filter> filter_;
  std::vector<Fingerprint> keys_;
};

/// One sender, to whom its own claims are `seen` and those of others `held`. For one thread at a time.
class Claimant {
 public:
  explicit Claimant(std::shared_ptr<Filter> filter);
  Claimant(const Claimant&) = delete;
  Claimant& operator=(const Claimant&) = delete;
  ~Claimant() { take().release(); }

  [[nodiscard]] const std::shared_ptr<Filter>& filter() const { return filter_; }

  /// What it has claimed since the last call.
  [[nodiscard]] Claims take();

 private:
  friend class Filter;

  std::shared_ptr<Filter> filter_;
  ClaimantId id_;
  std::vector<Fingerprint> keys_;
};

}  // namespace dedupd::engine
