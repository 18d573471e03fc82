#include <algorithm>
#include <thread>

#include "base/backoff.hpp"
#include "pipe/remote_judge.hpp"

namespace dedupd::pipe {
namespace {

using namespace std::chrono_literals;
using engine::Event;

/// A transaction for each batch.
class StreamJudge final : public Judge {
 public:
  explicit StreamJudge(std::unique_ptr<RemoteFilter> remote)
      : remote_(std::move(remote)), scheme_(remote_->key(), {}) {}

  [[nodiscard]] const key::KeyScheme& scheme() const override { return scheme_; }

  void judge(engine::Batch& batch, const Deliver& deliver) override {
    const Events all = fresh_among(batch.events());
    std::span<Event* const> rest = all;
    Event* undelivered = batch.events().data();
    do {
      rest = rest.subspan(claim_up_to_held(batch, rest));
      const std::span<Event> part(
          undelivered, rest.empty() ? batch.events().data() + batch.events().size() : rest.front());
      deliver(part);
      if (!remote_->commit()) remembered_ = remote_->add(encode_fresh(*remote_, batch, part)) && remembered_;
      undelivered += part.size();
    } while (!rest.empty());
  }

  void finish() override { check_remembered(remembered_); }

 private:
  /// Waits with no claims, so that two feeds cannot wait for each other. Returns how many it has claimed.
  std::size_t claim_up_to_held(const engine::Batch& batch, std::span<Event* const> events) {
    Backoff delay(1ms, 100ms);
    for (std::size_t count = events.size();;) {
      if (!remote_->claim(batch, events.first(count))) continue;
      const auto free =
          static_cast<std::size_t>(std::ranges::find_if(events.first(count), is_held) - events.begin());
      if (free == count) return count;
      remote_->rollback();
      count = free > 0 ? free : events.size();
      if (free == 0) std::this_thread::sleep_for(delay.next());
    }
  }

  std::unique_ptr<RemoteFilter> remote_;
  key::KeyScheme scheme_;
  bool remembered_ = true;
};

}  // namespace

std::unique_ptr<Judge> make_stream_judge(std::unique_ptr<RemoteFilter> remote) {
  return std::make_unique<StreamJudge>(std::move(remote));
}

}  // namespace dedupd::pipe
