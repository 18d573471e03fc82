#pragma once

#include <span>
#include <vector>

#include "engine/event.hpp"
#include "engine/workers.hpp"
#include "filter/generations.hpp"

namespace dedupd::engine {

/// Spreads the memory accesses of a batch over the workers by fingerprint. One caller at a time.
class Shards {
 public:
  explicit Shards(Workers& workers) : workers_(workers) {}

  /// Gives each event without a fault `seen` if some generation has its bits, and else `fresh`.
  void test(const filter::Generations& generations, std::span<Event> events);

  void insert(filter::Bloom& bloom, std::span<const Fingerprint> keys);

 private:
  struct alignas(128) Shard {
    std::vector<Fingerprint> keys;
    std::vector<std::uint32_t> origins;
    std::vector<std::uint8_t> present;
    std::size_t count = 0;
  };

  unsigned prepare(std::size_t keys, const filter::Bloom& bloom);

  Workers& workers_;
  std::vector<Shard> shards_;
};

}  // namespace dedupd::engine
