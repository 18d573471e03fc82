#include "engine/stats.hpp"

#include <cmath>

#include "filter/policy.hpp"
#include "filter/sizing.hpp"

namespace dedupd::engine {

Stats measure(const filter::Shape& shape, const filter::Generations& generations, Duration now) {
  Stats stats{.layout = shape.layout(),
              .capacity = generations.list().empty() ? filter::expected_keys(shape) : 0,
              .generations = generations.list().size(),
              .error_rate = filter::ceiling_with(shape, generations.infos()),
              .window = shape.window};
  double set_bits = 0;
  for (const auto& generation : generations.list()) {
    const filter::GenerationInfo& info = generation->info;
    const auto bits = static_cast<double>(info.geometry.bits);
    // Past its capacity an array takes many a key for seen, so the count of keys no longer tells its fill.
    const bool overfull = info.keys > info.capacity;
    const double fill = overfull ? generation->bloom.bits().sample_set_bits() / bits
                                 : expected_fill(info.geometry, info.keys);
    set_bits += fill * bits;
    stats.estimated_error_rate +=
        overfull ? std::pow(fill, info.geometry.hashes) : error_rate(info.geometry, info.keys);
    stats.m += info.geometry.bits;
    stats.k = info.geometry.hashes;
    stats.keys += info.keys;
    stats.capacity += info.sealed ? info.keys : info.capacity;
    stats.bytes += info.geometry.bytes();
    if (info.keys > 0) stats.oldest_key = std::max(stats.oldest_key, now - info.first_key);
  }
  stats.estimated_error_rate = std::min(stats.estimated_error_rate, 1.0);
  stats.fill = stats.m == 0 ? 0 : std::min(set_bits / static_cast<double>(stats.m), 1.0);
  return stats;
}

}  // namespace dedupd::engine
