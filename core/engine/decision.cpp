// One decision: test in parallel, settle repeats and claims in order, journal, and only then set bits.

#include <algorithm>

#include "engine/claims.hpp"
#include "engine/filter.hpp"

namespace dedupd::engine {

class Filter::Decision {
 public:
  Decision(Filter& filter, std::size_t events)
      : filter_(filter),
        fresh_(filter.fresh_keys_),
        claims_(filter.claims_),
        now_(filter.state_.timeline.now()) {
    filter.state_.generations.age(now_);
    fresh_.reset(events);
    count_room();
  }

  void prefetch(const Request& request) const {
    const filter::Generations::List& live = filter_.state_.generations.list();
    if (live.empty() || request.events.size() > 4) return;
    for (const Event& event : request.events) live.back()->bloom.prefetch(event.key);
  }

  void decide(Request& request) {
    // Checks after the last add see its bits, as they would one at a time.
    const std::span<Event> events = request.events;
    std::size_t split = events.size();
    while (split > 0 && events[split - 1].op != Op::add) --split;
    request.decided = settle(request, events.first(split));
    if (request.decided < split || split == events.size()) return;
    if (split > 0) record_pending();
    request.decided += settle(request, events.subspan(split));
  }

  /// Records what is pending. If the disk refused any of it, takes back each verdict that rested on that.
  void finish(std::span<Request* const> requests) {
    record_pending();
    if (!disk_failed_) return;
    for (Request* request : requests) {
      for (Event& event : request->events.first(request->decided)) {
        if (event.fault != Fault::none || fresh_.slot_of(event.key) <= recorded_) continue;
        if (request->claimant != nullptr && claims_.owner_of(event.key) == request->claimant->id_) continue;
        if (event.op != Op::add) {
          event.verdict = Verdict::fresh;
        } else if (request->claimant == nullptr || event.verdict == Verdict::seen) {
          event.fault = Fault::storage_failing;
        }
      }
    }
  }

 private:
  /// Returns how many events it settled.
  std::size_t settle(Request& request, std::span<Event> events) {
    if (events.empty()) return 0;
    filter_.shards_.test(filter_.state_.generations, events);
    if (request.claimant != nullptr) return settle_claims(request, events);
    for (Event& event : events) {
      if (!event.is(Verdict::fresh)) continue;
      std::uint32_t& slot = fresh_.slot_of(event.key);
      if (slot != 0) {
        event.verdict = Verdict::seen;
      } else if (event.op == Op::add && take_room(event)) {
        fresh_.append(event.key, slot);
      }
    }
    return events.size();
  }

  std::size_t settle_claims(Request& request, std::span<Event> events) {
    constexpr std::size_t lookahead = 16;
    Claimant& claimant = *request.claimant;
    const bool can_record = !filter_.store_ || !filter_.store_->status().failing;
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (i + lookahead < events.size()) claims_.prefetch(events[i + lookahead].key);
      Event& event = events[i];
      if (!event.is(Verdict::fresh)) continue;
      const ClaimantId owner = claims_.owner_of(event.key);
      if (owner == claimant.id_ || (!fresh_.keys().empty() && fresh_.slot_of(event.key) != 0)) {
        event.verdict = Verdict::seen;
      } else if (owner != nobody) {
        if (request.stop_at_held) return i;
        event.verdict = Verdict::held;
      } else if (event.op == Op::add && !can_record) {
        event.fault = Fault::storage_failing;
      } else if (event.op == Op::add && take_room(event)) {
        if (claims_.claim(event.key, claimant.id_)) {
          claimant.keys_.push_back(event.key);
        } else {
          event.fault = Fault::too_many_claims;
        }
      }
    }
    return events.size();
  }

  /// Reserves room for one key, or gives the event its fault.
  bool take_room(Event& event) {
    if (room_ == 0 && !full_ && !disk_failed_) {
      record_pending();
      full_ = !disk_failed_ && !filter_.make_room(claims_.size() + 1, now_);
      count_room();
    }
    if (room_ == 0) {
      event.fault = disk_failed_ ? Fault::storage_failing : Fault::filter_full;
      return false;
    }
    --room_;
    return true;
  }

  void count_room() {
    const std::uint64_t room = disk_failed_ ? 0 : filter_.state_.generations.room();
    room_ = room - std::min<std::uint64_t>(room, claims_.size());
  }

  void record_pending() {
    const std::span<const Fingerprint> pending = fresh_.keys().subspan(recorded_);
    if (pending.empty() || disk_failed_) return;
    if (filter_.record(pending, now_)) {
      recorded_ += pending.size();
    } else {
      disk_failed_ = true;
      room_ = 0;
    }
  }

  Filter& filter_;
  KeyList& fresh_;
  ClaimTable& claims_;
  Duration now_;
  std::uint64_t room_ = 0;
  std::size_t recorded_ = 0;  ///< How many of the fresh keys are journaled and set.
  bool full_ = false;
  bool disk_failed_ = false;
};

void Filter::decide(std::span<Request* const> requests) {
  const std::scoped_lock lock(state_.mutex);
  if (refusal_ == Fault::none) {
    std::size_t events = 0;
    for (const Request* request : requests)
      events += request->claimant == nullptr ? request->events.size() : 0;
    Decision decision(*this, events);
    std::size_t prefetched = 0;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      for (; prefetched < std::min(i + 8, requests.size()); ++prefetched)
        decision.prefetch(*requests[prefetched]);
      decision.decide(*requests[i]);
    }
    decision.finish(requests);
  } else {
    for (Request* request : requests) {
      for (Event& event : request->events) event.fault = refusal_;
      request->decided = request->events.size();
    }
  }
  for (const Request* request : requests) tally_.count(request->events.first(request->decided));
  warn_of_input();
}

void Filter::decide(Request& request) {
  Request* const only = &request;
  decide({&only, 1});
}

}  // namespace dedupd::engine
