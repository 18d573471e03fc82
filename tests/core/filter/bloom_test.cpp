#include "filter/bloom.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "filter/layouts.hpp"
#include "filter/policy.hpp"
#include "filter/sizing.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using namespace filter;

double count_present(const Bloom& bloom, const std::vector<Fingerprint>& keys) {
  std::vector<std::uint8_t> present(keys.size());
  bloom.mark_present(keys, present);
  return static_cast<double>(std::ranges::count(present, 1));
}

/// Allows four standard deviations, and 3% for the luck of one array.
void check_rate(const Geometry& geometry, std::uint64_t keys, double rate) {
  constexpr std::uint64_t probes = 1'000'000;
  Bloom bloom(geometry);
  bloom.insert(keys_of(0, keys));
  CHECK(count_present(bloom, keys_of(0, keys)) == static_cast<double>(keys));
  const double expected = rate * probes;
  const double measured = count_present(bloom, keys_of(keys, probes));
  CAPTURE(expected, measured);
  CHECK(std::abs(measured - expected) <= 4 * std::sqrt(expected) + 0.03 * expected);
}

bool is_set(const Bloom& bloom, std::uint64_t bit) {
  return ((bloom.bits().data()[bit / 64].load() >> (bit % 64)) & 1U) != 0;
}

}  // namespace

TEST_CASE("The classic layout has the textbook's false-positive rate", "[filter]") {
  const unsigned k = GENERATE(1, 3, 7, 12);
  const std::uint64_t m = GENERATE(1'000'003, 1U << 20U);
  const std::uint64_t keys = m * 7 / 10 / k;
  check_rate({Layout::classic, m, k}, keys,
             std::pow(1 - std::exp(-1.0 * k * static_cast<double>(keys) / static_cast<double>(m)), k));
}

TEST_CASE("A small classic array has no error floor from double hashing", "[filter]") {
  // Double hashing would give about n/m² = 5e-5 here; the formula says 4e-11.
  check_rate({Layout::classic, 1024, 14}, 15, 0);
}

TEST_CASE("The blocked layout has the false-positive rate that it was sized for", "[filter]") {
  const double rate = GENERATE(0.1, 1e-2, 1e-3, 1e-4, 1e-5);
  const Geometry geometry = size_array(Layout::blocked, 600'000, rate);
  CHECK(geometry.regions == 4);
  CHECK(error_rate(geometry, 600'000) <= rate);
  CHECK(error_rate(geometry, 600'000) >= 0.95 * rate);
  check_rate(geometry, 600'000, error_rate(geometry, 600'000));
}

TEST_CASE("A key's cache lines are independent, however many it has", "[filter]") {
  const double rate = GENERATE(1e-6, 1e-9, 1e-15);
  const Geometry geometry = size_array(Layout::blocked, 100'000, rate);
  CHECK(geometry.lines_per_key() > 1);
  check_rate(geometry, 300'000,
             error_rate(geometry, 300'000));  // Overfull, to have a rate that can be measured.
}

TEST_CASE("Sizing keeps to the rate at every scale", "[filter]") {
  for (const Layout layout : {Layout::classic, Layout::blocked}) {
    for (const std::uint64_t keys : {1ULL, 1000ULL, 12'345'678ULL, 10'000'000'000'000ULL}) {
      for (const double rate : {0.99, 0.5, 1e-3, 1e-9, 1e-24, 1e-36}) {
        CAPTURE(keys, rate);
        CHECK(error_rate(size_array(layout, keys, rate), keys) <= rate);
      }
    }
  }
}

TEST_CASE("A filter takes at most 1.15 times the textbook's bits", "[filter]") {
  const double rate = GENERATE(1e-6, 1e-9);
  const Footprint plain = footprint({.capacity = 100'000'000, .error_rate = rate});
  CHECK(static_cast<double>(plain.bits) / 1e8 <= 1.15 * textbook_bits_per_key(rate));
}

TEST_CASE("The bits that explain names are just the bits that an insert sets", "[filter]") {
  // bit_positions is scalar, so this also holds the vector code to the stored format.
  const Geometry geometry =
      GENERATE(Geometry{Layout::classic, 1, 1}, Geometry{Layout::classic, 10, 3},
               Geometry{Layout::classic, 99'991, 7}, Geometry{Layout::blocked, 512ULL * 3 * 4 * 17, 24, 4});
  Bloom bloom(geometry);
  std::set<std::uint64_t> named;
  for (const Fingerprint& key : keys_of(0, 50)) {
    bloom.insert({&key, 1});
    const std::vector<std::uint64_t> bits = bloom.bit_positions(key);
    CHECK(bits.size() == geometry.hashes);
    named.insert(bits.begin(), bits.end());
  }
  CHECK(*named.rbegin() < geometry.bits);
  CHECK(std::ranges::all_of(named, [&](std::uint64_t bit) { return is_set(bloom, bit); }));
  CHECK(bloom.bits().sample_set_bits() == static_cast<double>(named.size()));
}

TEST_CASE("The portable blocked code sets and tests the same bits as the vector code", "[filter]") {
  const Geometry geometry = size_array(Layout::blocked, 2000, 1e-6);
  const BlockedLayout layout(geometry);
  Bloom chosen(geometry);
  const BitArray portable(geometry.words());
  chosen.insert(keys_of(0, 8000));
  for (const Fingerprint& key : keys_of(0, 8000)) {
    for (unsigned i = 0; i < layout.rounds(); ++i)
      BlockedLayout::set(portable.data() + layout.locate(key, i).word, layout.locate(key, i).pattern);
  }
  CHECK(std::ranges::equal(portable.raw_bytes(), chosen.bits().raw_bytes()));
  const auto is_present = [&](const Fingerprint& key) {
    for (unsigned i = 0; i < layout.rounds(); ++i) {
      if (!BlockedLayout::test(portable.data() + layout.locate(key, i).word, layout.locate(key, i).pattern))
        return false;
    }
    return true;
  };
  const std::vector<Fingerprint> probes = keys_of(4000, 20'000);
  CHECK(static_cast<double>(std::ranges::count_if(probes, is_present)) == count_present(chosen, probes));
}

TEST_CASE("An array above 2^32 bits uses its upper part", "[filter]") {
  const Geometry geometry = GENERATE(Geometry{Layout::classic, (1ULL << 33U) + 1, 2},
                                     Geometry{Layout::blocked, 1ULL << 33U, 16, 64});
  Bloom bloom(geometry);
  const std::vector<Fingerprint> keys = keys_of(0, 40);
  bloom.insert(keys);
  int upper = 0;
  for (const Fingerprint& key : keys) {
    const std::uint64_t bit = bloom.bit_positions(key).back();
    CHECK(is_set(bloom, bit));
    CHECK_FALSE(is_set(bloom, bit ^ (1ULL << 32U)));
    upper += bit >> 32U != 0 ? 1 : 0;
  }
  CHECK(upper >= 10);
  CHECK(count_present(bloom, keys) == 40);
}

TEST_CASE("Shards of a blocked array share no word", "[filter]") {
  const Bloom bloom(size_array(Layout::blocked, 1'100'000, 1e-6));
  const std::uint64_t bits_per_shard = bloom.bits().raw_bytes().size() * 8 / bloom.most_shards();
  CHECK(bloom.most_shards() == 8);
  CHECK(std::ranges::all_of(keys_of(0, 5000), [&](const Fingerprint& key) {
    return std::ranges::all_of(bloom.bit_positions(key),
                               [&](std::uint64_t bit) { return bit / bits_per_shard == shard_of(key, 8); });
  }));
}

}  // namespace dedupd::test
