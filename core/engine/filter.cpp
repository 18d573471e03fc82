// A filter's life cycle. Deciding is in decision.cpp.

#include "engine/filter.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/text.hpp"

namespace dedupd::engine {

using namespace std::chrono_literals;

Filter::Filter(FilterOptions options, Environment& environment, std::shared_ptr<const Clock> own_clock)
    : options_(std::move(options)),
      environment_(environment),
      own_clock_(std::move(own_clock)),
      state_{{},
             {options_.shape, environment.array_memory},
             filter::Timeline(own_clock_ ? *own_clock_ : environment.clock)},
      shards_(environment.workers),
      claims_(environment.buffer_memory),
      tally_(options_.key.text()),
      last_progress_(environment.clock.steady()) {
  if (options_.persistence != store::Persistence::none) load();
  loading_ = false;
  if (!scheme_) scheme_.emplace(options_.key, key::Secret::random());
  if (refusal_ != Fault::none) return;

  filter::Generations& generations = state_.generations;
  if (generations.seal_if_outdated()) {
    spdlog::info(
        "filter {}: its size, error rate or window has changed; stored keys keep the settings they were "
        "recorded under, and new keys get the new ones",
        options_.name);
  }
  generations.age(state_.timeline.now());
  generations.make_room(1, state_.timeline.now());
  tick();
}

Filter::~Filter() = default;

void Filter::load() {
  store_ = std::make_shared<store::Store>(
      environment_.files,
      store::StoreOptions{options_.folder, options_.persistence, options_.snapshot_interval}, state_,
      [this](std::uint64_t bytes) { note_progress(bytes); });
  try {
    scheme_.emplace(options_.key, store_->load(options_.key));
    return;
  } catch (const IoError& error) {
    damage_ = error.what();
  } catch (const std::bad_alloc&) {
    damage_ = printable(options_.folder) + " holds more than fits in memory";
  }
  damage_ += "; nothing was loaded or overwritten. Restore the folder, or start afresh with: " +
             store::reset_command(options_.folder);
  refusal_ = Fault::state_damaged;
  state_.generations.clear();
  store_.reset();
}

void Filter::note_progress(std::uint64_t bytes) {
  loaded_bytes_ += bytes;
  const Duration now = environment_.clock.steady();
  if (now - last_progress_ < 1s) return;
  last_progress_ = now;
  if (loading_)
    spdlog::info("filter {}: loading, {} read so far", options_.name, format_bytes(loaded_bytes_));
  environment_.on_progress();
}

std::shared_ptr<store::Store> Filter::store() {
  const std::scoped_lock lock(state_.mutex);
  return store_;
}

bool Filter::make_room(std::uint64_t keys, Duration now) {
  filter::Generations& generations = state_.generations;
  if (generations.room() >= keys) return true;
  const bool opened = generations.make_room(keys, now);
  const filter::Shape& shape = options_.shape;
  if (!opened && !was_full_) {
    spdlog::warn(
        "filter {} is full, so fresh keys get `error full`; raise {}", options_.name,
        shape.when_full == filter::WhenFull::refuse ? "its size, or set when_full = grow" : "max_memory");
  } else if (opened && !shape.has_window() && shape.when_full == filter::WhenFull::grow) {
    const filter::GenerationInfo& newest = generations.list().back()->info;
    spdlog::info("filter {} grows by {}, for {} more keys", options_.name,
                 format_bytes(newest.geometry.bytes()), format_count(static_cast<double>(newest.capacity)));
  }
  was_full_ = !opened;
  return opened;
}

bool Filter::record(std::span<const Fingerprint> keys, Duration now) {
  const filter::Stamp stamp{now, state_.timeline.wall()};
  if (store_ && !store_->record(keys, stamp)) return false;
  filter::Generation& newest = *state_.generations.list().back();
  shards_.insert(newest.bloom, keys);
  newest.count_keys(keys.size(), stamp.age);
  if (newest.info.keys > newest.info.capacity && !std::exchange(is_saturated_, true)) {
    spdlog::warn(
        "filter {} is past its capacity, so with when_full = saturate ever more fresh keys are called seen",
        options_.name);
  }
  return true;
}

Fault Filter::record_delivered(std::span<const Fingerprint> keys) {
  if (keys.empty()) return Fault::none;
  if (refusal_ != Fault::none) return refusal_;
  const Duration now = state_.timeline.now();
  state_.generations.age(now);
  // A claim reserved its room, but a window may have sealed that generation since.
  if (!make_room(keys.size(), now)) return Fault::filter_full;
  return record(keys, now) ? Fault::none : Fault::storage_failing;
}

Fault Filter::replay(std::span<const Fingerprint> keys) {
  const std::scoped_lock lock(state_.mutex);
  return record_delivered(keys);
}

void Filter::count_refusal(Fault fault) {
  const std::scoped_lock lock(state_.mutex);
  tally_.count_error(fault);
  warn_of_input();
}

void Filter::warn_of_input() {
  if (!options_.warns_of_input) return;
  while (const auto advice = tally_.take_advice()) spdlog::warn("filter {}: {}", options_.name, *advice);
  if (const auto warning = tally_.take_warning(false)) spdlog::warn("filter {}: {}", options_.name, *warning);
}

Fault Filter::explain(const Fingerprint& key, Explanation& explanation) {
  const std::scoped_lock lock(state_.mutex);
  state_.generations.age(state_.timeline.now());
  Event event{.key = key};
  shards_.test(state_.generations, {&event, 1});
  explanation.seen = event.verdict == Verdict::seen;
  if (!state_.generations.list().empty())
    explanation.bits = state_.generations.list().back()->bloom.bit_positions(key);
  return refusal_;
}

Stats Filter::stats() {
  const std::scoped_lock lock(state_.mutex);
  const Duration now = state_.timeline.now();
  filter::Generations& generations = state_.generations;
  generations.age(now);
  Stats stats = measure(options_.shape, generations, now);
  stats.name = options_.name;
  stats.claims = claims_.size();
  stats.full = !generations.can_make_room(claims_.size() + 1, now);
  if (store_) stats.storage = store_->status();
  stats.storage.failing = stats.storage.failing || refusal_ == Fault::state_damaged;
  stats.counts = tally_.counts();
  return stats;
}

void Filter::tick() {
  {
    const std::scoped_lock lock(state_.mutex);
    state_.generations.age(state_.timeline.now());
    claims_.shrink_if_empty();
  }
  if (const auto open = store()) open->tick();
}

void Filter::save_if_due() {
  const auto open = store();
  try {
    if (open && open->save_is_due()) open->save();
  } catch (const IoError& error) {
    spdlog::debug("{}", error.what());  // The store has reported it, and will ask again.
  }
}

void Filter::save() {
  if (!damage_.empty()) throw IoError(damage_);
  if (const auto open = store()) open->save();
}

void Filter::clear() {
  if (!damage_.empty()) throw IoError(damage_);
  {
    const std::scoped_lock lock(state_.mutex);
    if (refusal_ != Fault::none) throw ConfigError("filter " + options_.name + " was removed meanwhile");
    state_.generations.clear();
    state_.generations.make_room(1, state_.timeline.now());
  }
  spdlog::info("filter {} is cleared", options_.name);
  save();
}

void Filter::close() {
  std::unique_lock lock(state_.mutex);
  refusal_ = Fault::no_filter;
  const std::shared_ptr<store::Store> closing = std::move(store_);
  lock.unlock();
  if (closing) closing->close();
  lock.lock();
  state_.generations.clear();
}

}  // namespace dedupd::engine
