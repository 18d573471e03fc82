#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include "base/backoff.hpp"
#include "engine/filter.hpp"
#include "pipe/remote_judge.hpp"

namespace dedupd::pipe {
namespace {

using namespace std::chrono_literals;
using engine::Event;
using engine::Verdict;

/// A rival's claim may end between two occurrences of a key. Our claim is then for the first.
void give_new_to_first(const Events& events) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, Event*> first_held;
  for (Event* event : events) {
    const std::pair key(event->key.low, event->key.high);
    if (is_held(event)) first_held.emplace(key, event);
    if (!event->is(Verdict::fresh) || !first_held.contains(key)) continue;
    first_held[key]->verdict = Verdict::fresh;
    event->verdict = Verdict::seen;
  }
}

/// One transaction for the whole run, which a time-out, a restart or the daemon's memory may end early. So
/// a local filter knows the run's own keys, and a temporary file its events, to be added at the end.
class WholeRunJudge final : public Judge {
 public:
  WholeRunJudge(std::unique_ptr<RemoteFilter> remote, const engine::FilterOptions& own,
                engine::Environment& environment, bool remembers)
      : remote_(std::move(remote)), own_keys_(own, environment) {
    if (!remembers) return;
    delivered_ =
        Descriptor::nameless(std::filesystem::temp_directory_path(), "cannot create a file in TMPDIR");
  }

  [[nodiscard]] const key::KeyScheme& scheme() const override { return own_keys_.scheme(); }

  void judge(engine::Batch& batch, const Deliver& deliver) override {
    ask_own_filter(batch.events(), engine::Op::check);
    const Events open = fresh_among(batch.events());
    claim(batch, open);
    if (delivered_) {
      wait_out_others(batch, open);
    } else {
      remote_->rollback();
      for (Event* event : open) event->verdict = is_held(event) ? Verdict::fresh : event->verdict;
    }
    // Only now, since an event that the daemon could not judge must not make a later one a repeat.
    ask_own_filter(batch.events(), engine::Op::add);
    if (delivered_) keep_for_the_end(encode_fresh(*remote_, batch, batch.events()));
    deliver(batch.events());
  }

  void finish() override {
    if (!delivered_ || (remote_->commit() && holds_all_)) return;
    bool remembered = true;
    off_t offset = 0;
    for (const std::size_t size : batch_sizes_) {
      std::string lines(size, '\0');
      if (::pread(delivered_.get(), lines.data(), size, offset) != static_cast<ssize_t>(size))
        throw errno_error("cannot read a file in TMPDIR");
      offset += static_cast<off_t>(size);
      remembered = remote_->add(lines) && remembered;
    }
    check_remembered(remembered);
  }

 private:
  /// About the events that are fresh so far.
  void ask_own_filter(std::span<Event> events, engine::Op op) {
    const Events fresh = fresh_among(events);
    std::vector<Event> asked;
    for (const Event* event : fresh) asked.push_back({.key = event->key, .op = op});
    engine::Request request{asked};
    own_keys_.decide(request);
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      fresh[i]->verdict = asked[i].verdict;
      fresh[i]->fault = asked[i].fault;
    }
  }

  void keep_for_the_end(const std::string& lines) {
    write_all(delivered_.get(), lines, "a file in TMPDIR");
    batch_sizes_.push_back(lines.size());
    holds_delivered_ = holds_delivered_ || !lines.empty();
  }

  void claim(const engine::Batch& batch, const Events& events) {
    const auto lacks_memory = [](const Event* event) { return event->fault == Fault::too_many_claims; };
    for (bool may_release = true;; may_release = false) {
      if (remote_->claim(batch, events) && !(may_release && std::ranges::any_of(events, lacks_memory)))
        return;
      release();
    }
  }

  void wait_out_others(const engine::Batch& batch, const Events& events) {
    const Duration start = system_clock().steady();
    Backoff delay(1ms, 100ms);
    for (Events asked = events; std::ranges::any_of(asked, is_held); claim(batch, asked)) {
      // The other run may be waiting for us. Letting go is free until we have delivered something.
      if (!holds_delivered_ || system_clock().steady() - start > 2s) {
        release();
        asked = events;
      } else {
        give_new_to_first(asked);
        std::erase_if(asked, std::not_fn(is_held));
      }
      std::this_thread::sleep_for(delay.next());
    }
  }

  void release() {
    remote_->rollback();
    holds_all_ = false;
    holds_delivered_ = false;
  }

  std::unique_ptr<RemoteFilter> remote_;
  engine::Filter own_keys_;
  Descriptor delivered_;  ///< None in a dry run.
  std::vector<std::size_t> batch_sizes_;
  bool holds_all_ = true;         ///< Its transaction has lasted from the start.
  bool holds_delivered_ = false;  ///< Its transaction has claims of earlier batches.
};

}  // namespace

std::unique_ptr<Judge> make_whole_run_judge(std::unique_ptr<RemoteFilter> remote, const filter::Shape& shape,
                                            engine::Environment& environment, bool remembers) {
  engine::FilterOptions own{.key = remote->key(), .shape = shape, .warns_of_input = false};
  // The run's own filter must add next to nothing to the daemon's error rate.
  own.shape.error_rate = std::min(remote->error_rate() / 1000, shape.error_rate);
  own.shape.window = remote->window();
  return std::make_unique<WholeRunJudge>(std::move(remote), own, environment, remembers);
}

}  // namespace dedupd::pipe
