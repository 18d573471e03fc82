
#include <algorithm>
#include <filesystem>
#include <thread>

#include "engine/filter.hpp"
#include "pipe/judge.hpp"
#include "pipe/remote_filter.hpp"

namespace dedupd::pipe {
namespace {

using namespace std::chrono_literals;
using engine::Event;
using engine::Verdict;
using Events = std::vector<Event*>;

Events fresh_among(std::span<Event> events) {
  Events fresh;
  for (Event& event : events) {
    if (event.is(Verdict::fresh)) fresh.push_back(&event);
  }
  return fresh;
}

bool is_held(const Event* event) {
  return event->is(Verdict::held);
}

std::string encode_fresh(const RemoteFilter& remote, const engine::Batch& batch, std::span<Event> events) {
  std::string lines;
  for (const Event* event : fresh_among(events)) remote.encode(batch.line_of(*event), lines);
  return lines;
}

void check_remembered(bool remembered) {
  if (!remembered)
    throw IoError("all events were written, but the daemon could not record some keys; see its log");
}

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
    net::Backoff delay(1ms, 100ms);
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
    engine::Request request{batch.events()};
    own_keys_.decide(request);
    const Events open = fresh_among(batch.events());
    claim(batch, open);
    if (delivered_) {
      wait_out_others(batch, open);
      const std::string lines = encode_fresh(*remote_, batch, batch.events());
      write_all(delivered_.get(), lines, "a file in TMPDIR");
      batch_sizes_.push_back(lines.size());
      holds_delivered_ = holds_delivered_ || !lines.empty();
    } else {
      remote_->rollback();
      for (Event* event : open) event->verdict = is_held(event) ? Verdict::fresh : event->verdict;
    }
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
    net::Backoff delay(1ms, 100ms);
    for (Events asked = events; std::ranges::any_of(asked, is_held); claim(batch, asked)) {
      // The other run may be waiting for us. Letting go is free until we have delivered something.
      if (!holds_delivered_ || system_clock().steady() - start > 2s) {
        release();
        asked = events;
      } else {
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

std::unique_ptr<Judge> make_remote_judge(net::ClientOptions options, engine::Input input,
                                         const filter::Shape& shape, engine::Environment& environment,
                                         Remember remember) {
  auto remote = std::make_unique<RemoteFilter>(std::move(options), input);
  if (remember == Remember::as_written) return std::make_unique<StreamJudge>(std::move(remote));
  engine::FilterOptions own{.key = remote->key(), .shape = shape, .warns_of_wrong_key = false};
  // The run's own filter must add next to nothing to the daemon's error rate.
  own.shape.error_rate = std::min(remote->error_rate() / 1000, shape.error_rate);
  own.shape.window = remote->window();
  return std::make_unique<WholeRunJudge>(std::move(remote), own, environment,
                                         remember == Remember::at_the_end);
}

}  // namespace dedupd::pipe
