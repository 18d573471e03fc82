#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/filter.hpp"

namespace dedupd::engine {

/// One sender's claims on a filter, oldest first. What is left at destruction is rolled back.
class Claimant {
 public:
  explicit Claimant(std::shared_ptr<Filter> filter);
  Claimant(const Claimant&) = delete;
  Claimant& operator=(const Claimant&) = delete;
  ~Claimant() { rollback(); }

  [[nodiscard]] const std::shared_ptr<Filter>& filter() const { return filter_; }

  /// Records the oldest `count` claims, whose events are delivered. They are released even if that fails.
  Fault commit(std::size_t count = SIZE_MAX);

  void rollback();

  /// Hands over the oldest `count` claims, unrecorded, to be kept with their undelivered events.
  std::vector<Fingerprint> withdraw(std::size_t count);

 private:
  friend class Filter;
  [[nodiscard]] std::span<const Fingerprint> oldest(std::size_t count) const;
  void release(std::size_t count);

  std::shared_ptr<Filter> filter_;
  // Guarded by the filter's mutex.
  ClaimantId id_;
  std::vector<Fingerprint> keys_;
  std::size_t released_ = 0;
};

}  // namespace dedupd::engine
