#include <algorithm>
#include <cmath>
#include <thread>

#include "filter/policy.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using filter::WhenFull;

engine::FilterOptions with(engine::FilterOptions options, WhenFull when_full) {
  options.shape.when_full = when_full;
  return options;
}

engine::FilterOptions classic(std::uint64_t m, std::uint32_t k) {
  return {.shape = {.m = m, .k = k}};
}

}  // namespace

TEST_CASE("At 100 times its capacity a filter is under its ceiling, and has forgotten nothing", "[engine]") {
  const Rig rig(GENERATE(sized(3000, 1e-3), sized(3, 1e-2), classic(30'000, 7)), 2);
  const std::uint64_t keys = std::max<std::uint64_t>(100 * filter::expected_keys(rig.options.shape), 100'000);
  for (std::uint64_t first = 0; first < keys; first += 5000)
    rig.add(first, std::min<std::uint64_t>(5000, keys - first));
  const engine::Stats stats = rig.filter->stats();
  CHECK(stats.generations > 4);
  CHECK(stats.error_rate == filter::asked_ceiling(rig.options.shape));
  CHECK(stats.estimated_error_rate <= stats.error_rate);
  CHECK(all_are(rig.check(0, keys), 's'));
  const auto wrong = static_cast<double>(std::ranges::count(rig.check(keys, 500'000), 's'));
  const double allowed = stats.error_rate * 500'000;
  CHECK(wrong <= allowed + 3 * std::sqrt(allowed));
}

TEST_CASE("Threads that race on the same keys get one new each, while the filter grows", "[engine]") {
  const Rig rig(sized(300'000), 4);
  constexpr std::uint64_t keys = 400'000;
  std::vector<std::string> verdicts(4);
  {
    std::vector<std::jthread> senders;
    senders.reserve(verdicts.size());
    for (std::string& mine : verdicts) {
      senders.emplace_back([&] {
        for (std::uint64_t first = 0; first < keys; first += 8000) mine += rig.add(first, 8000);
      });
    }
  }
  std::uint64_t with_one_new = 0;
  for (std::size_t i = 0; i < keys; ++i) {
    with_one_new +=
        std::ranges::count_if(verdicts, [&](const std::string& mine) { return mine[i] == 'n'; }) == 1 ? 1 : 0;
  }
  CHECK(with_one_new == keys);
  CHECK(all_are(rig.check(0, keys), 's'));
  CHECK(rig.filter->stats().generations == 2);
}

TEST_CASE("In one batch the first occurrence is the new one, even across a generation", "[engine]") {
  const Rig rig(sized(2));
  CHECK(rig.decide({key_of(1), key_of(1), key_of(2), key_of(3), key_of(1), key_of(3)}, engine::Op::add) ==
        "nsnnss");
}

TEST_CASE("m and k give exactly that array", "[engine]") {
  const Rig rig(with(classic(10, 3), WhenFull::saturate));
  CHECK(rig.check(1) == "n");
  CHECK(rig.add(1) == "n");
  CHECK(rig.check(1) == "s");
  for (std::uint64_t key = 2; key < 200; ++key) rig.add(key);
  const engine::Stats stats = rig.filter->stats();
  CHECK(stats.m == 10);
  CHECK(stats.k == 3);
  CHECK(stats.fill == 1);
  CHECK(stats.estimated_error_rate == 1);
  CHECK(all_are(rig.add(1000, 50), 's'));
}

TEST_CASE("A filter that refuses takes its capacity, and then records nothing", "[engine]") {
  const Rig rig(with(sized(100), WhenFull::refuse));
  CHECK(rig.add(0, 102) == std::string(100, 'n') + "FF");
  CHECK(rig.add(99, 2) == "sF");
  CHECK(rig.check(100) == "n");
  CHECK(rig.filter->stats().full);
}

TEST_CASE("Growth uses nearly all of max_memory, and then refuses", "[engine]") {
  constexpr std::uint64_t memory = 500'000;
  const Rig rig(sized(2000), 1, memory);
  const std::string verdicts = rig.add(0, 100'000);
  const std::size_t taken = verdicts.find('F');
  CHECK(all_are(verdicts.substr(taken), 'F'));
  CHECK(all_are(rig.check(0, taken), 's'));
  CHECK(all_are(rig.check(taken, 1000), 'n'));
  CHECK(rig.filter->stats().bytes <= memory);
  CHECK(rig.filter->stats().bytes > memory * 9 / 10);
}

TEST_CASE("A filter that forgets keeps its size and its latest keys", "[engine]") {
  Rig rig(with(GENERATE(sized(8000), classic(400'000, 35)), WhenFull::forget));
  const std::uint64_t capacity = filter::expected_keys(rig.options.shape);
  const std::uint64_t steady_bytes = filter::footprint(rig.options.shape).bytes;
  for (std::uint64_t end = 1000; end <= 80'000; end += 1000) {
    rig.clock.pass(std::chrono::seconds(1));
    REQUIRE(all_are(rig.add(end - 1000, 1000), 'n'));
    REQUIRE(all_are(rig.check(end - std::min(end, capacity), std::min(end, capacity)), 's'));
    const engine::Stats stats = rig.filter->stats();
    REQUIRE(stats.bytes <= steady_bytes * 105 / 100);
    REQUIRE(stats.estimated_error_rate <= stats.error_rate);
  }
  CHECK(all_are(rig.check(0, 60'000), 'n'));
  CHECK(in_seconds(rig.filter->stats().oldest_key) >= 7);
  CHECK(in_seconds(rig.filter->stats().oldest_key) <= 16);
}

}  // namespace dedupd::test
