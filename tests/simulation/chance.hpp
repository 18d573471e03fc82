#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "base/clock.hpp"

namespace dedupd::simulation {

/// All the luck of a run. It avoids the standard distributions, which differ between libraries.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : random_(seed) {}

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t count) { return below(count) == 0; }
  Duration up_to(Duration longest) { return Duration(1 + below(longest.count())); }

  template <class Item>
  Item among(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace dedupd::simulation
