#include "engine/claimant.hpp"

#include <atomic>

namespace dedupd::engine {
namespace {

ClaimantId next_id() {
  static std::atomic<ClaimantId> last{nobody};
  return ++last;
}

}  // namespace

Claimant::Claimant(std::shared_ptr<Filter> filter) : filter_(std::move(filter)), id_(next_id()) {}

std::span<const Fingerprint> Claimant::oldest(std::size_t count) const {
  return std::span(keys_).subspan(released_, std::min(count, keys_.size() - released_));
}

void Claimant::release(std::size_t count) {
  const std::span<const Fingerprint> keys = oldest(count);
  filter_->claims_.release(keys);
  released_ += keys.size();
  if (2 * released_ < keys_.size()) return;
  keys_ = std::vector(keys_.begin() + static_cast<std::ptrdiff_t>(released_), keys_.end());
  released_ = 0;
}

Fault Claimant::commit(std::size_t count) {
  const std::scoped_lock lock(filter_->state_.mutex);
  const Fault fault = filter_->record_delivered(oldest(count));
  release(count);
  return fault;
}

void Claimant::rollback() {
  const std::scoped_lock lock(filter_->state_.mutex);
  release(SIZE_MAX);
}

std::vector<Fingerprint> Claimant::withdraw(std::size_t count) {
  const std::scoped_lock lock(filter_->state_.mutex);
  std::vector<Fingerprint> keys(oldest(count).begin(), oldest(count).end());
  release(count);
  return keys;
}

}  // namespace dedupd::engine
