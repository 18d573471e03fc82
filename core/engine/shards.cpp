#include "engine/shards.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace dedupd::engine {
namespace {

constexpr std::size_t fewest_keys_per_shard = 512;
// Bounds the scratch memory of a huge commit.
constexpr std::size_t most_keys_at_once = 1U << 16U;

}  // namespace

unsigned Shards::prepare(std::size_t keys, const filter::Bloom& bloom) {
  const auto worthwhile =
      static_cast<unsigned>(std::bit_floor(std::max<std::size_t>(keys / fewest_keys_per_shard, 1)));
  const unsigned count = std::min({std::bit_ceil(workers_.threads()), bloom.most_shards(), worthwhile});
  if (shards_.size() < count) shards_.resize(count);
  for (Shard& shard : std::span(shards_).first(count)) {
    if (shard.keys.size() >= keys) continue;
    shard.keys.resize(keys);
    shard.origins.resize(keys);
  }
  return count;
}

void Shards::test(const filter::Generations& generations, std::span<Event> events) {
  if (generations.list().empty()) {
    for (Event& event : events) event.verdict = Verdict::fresh;
    return;
  }
  const unsigned count = prepare(events.size(), generations.list().back()->bloom);
  const auto test_shard = [&](std::size_t number) {
    Shard& shard = shards_[number];
    std::size_t taken = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {  // No branch: the shard of a key is a coin toss.
      shard.keys[taken] = events[i].key;
      shard.origins[taken] = static_cast<std::uint32_t>(i);
      taken += static_cast<std::size_t>(events[i].fault == Fault::none) &
               static_cast<std::size_t>(filter::shard_of(events[i].key, count) == number);
    }
    shard.count = taken;
    shard.present.assign(taken, 0);
    for (const auto& generation : generations.list() | std::views::reverse) {
      generation->bloom.mark_present(std::span(shard.keys).first(taken), shard.present);
    }
  };
  workers_.for_each(count, std::ref(test_shard));
  for (const Shard& shard : std::span(shards_).first(count)) {
    for (std::size_t i = 0; i < shard.count; ++i) {
      events[shard.origins[i]].verdict = shard.present[i] != 0 ? Verdict::seen : Verdict::fresh;
    }
  }
}

void Shards::insert(filter::Bloom& bloom, std::span<const Fingerprint> keys) {
  for (; keys.size() > most_keys_at_once; keys = keys.subspan(most_keys_at_once)) {
    insert(bloom, keys.first(most_keys_at_once));
  }
  const unsigned count = prepare(keys.size(), bloom);
  if (count == 1) return bloom.insert(keys);
  const auto insert_shard = [&](std::size_t number) {
    Shard& shard = shards_[number];
    std::size_t taken = 0;
    for (const Fingerprint& key : keys) {
      shard.keys[taken] = key;
      taken += static_cast<std::size_t>(filter::shard_of(key, count) == number);
    }
    bloom.insert(std::span(shard.keys).first(taken));
  };
  workers_.for_each(count, std::ref(insert_shard));
}

}  // namespace dedupd::engine
