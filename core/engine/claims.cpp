#include "engine/claims.hpp"

#include <atomic>
#include <utility>

namespace dedupd::engine {
namespace {

ClaimantId next_id() {
  static std::atomic<ClaimantId> last{nobody};
  return ++last;
}

}  // namespace

Claims& Claims::operator=(Claims&& other) noexcept {
  release();
  filter_ = std::move(other.filter_);
  keys_ = std::exchange(other.keys_, {});
  return *this;
}

void Claims::add(Claims more) {
  if (empty()) {
    *this = std::move(more);
    return;
  }
  keys_.insert(keys_.end(), more.keys_.begin(), more.keys_.end());
  more.keys_.clear();
}

Fault Claims::commit() {
  if (empty()) return Fault::none;
  const std::vector<Fingerprint> keys = std::exchange(keys_, {});
  const std::scoped_lock lock(filter_->state_.mutex);
  filter_->claims_.release(keys);
  return filter_->record_delivered(keys);
}

void Claims::release() noexcept {
  if (empty()) return;
  const std::scoped_lock lock(filter_->state_.mutex);
  filter_->claims_.release(std::exchange(keys_, {}));
}

Claimant::Claimant(std::shared_ptr<Filter> filter) : filter_(std::move(filter)), id_(next_id()) {}

Claims Claimant::take() {
  return {filter_, std::exchange(keys_, {})};
}

}  // namespace dedupd::engine
