#include <deque>
#include <random>

#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration window = 100s;

engine::FilterOptions windowed(std::uint64_t capacity, double error_rate = 1e-12) {
  engine::FilterOptions options = sized(capacity, error_rate);
  options.shape.window = window;
  options.persistence = store::Persistence::journal;
  return options;
}

/// Sends a second's traffic at a time, and holds the filter to both bounds.
class Traffic {
 public:
  explicit Traffic(Rig& rig) : rig_(rig) {}

  void pass(Duration time) {
    rig_.clock.pass(time);
    now_ += time;
  }

  void run(int seconds, std::uint64_t keys_per_second) {
    for (int i = 0; i < seconds; ++i) {
      if (keys_per_second > 0) sent_.emplace_back(now_, next_);
      REQUIRE(rig_.add(next_, keys_per_second) == std::string(keys_per_second, 'n'));
      next_ += keys_per_second;
      pass(1s);
      rig_.filter->tick();
      rig_.filter->save_if_due();
      check_bounds();
    }
  }

  void check_bounds() {
    while (!sent_.empty() && now_ - sent_.front().first >= window * 5 / 4) {
      REQUIRE(rig_.check(sent_.front().second) == "n");
      sent_.pop_front();
    }
    std::vector<Fingerprint> due;
    for (const auto& [time, key] : sent_) {
      if (now_ - time <= window) due.push_back(key_of(key));
    }
    REQUIRE(rig_.decide(due, engine::Op::check) == std::string(due.size(), 's'));
    const engine::Stats stats = rig_.filter->stats();
    REQUIRE(stats.estimated_error_rate <= rig_.options.shape.error_rate);
  }

 private:
  Rig& rig_;
  Duration now_{};
  std::uint64_t next_ = 0;
  std::deque<std::pair<Duration, std::uint64_t>> sent_;
};

}  // namespace

TEST_CASE("Both bounds of a window hold through bursts, idle spells, restarts and clock steps", "[engine]") {
  const std::uint64_t seed = GENERATE(1, 2, 3);
  std::mt19937_64 random(seed);
  Rig rig(windowed(2000));
  Traffic traffic(rig);
  for (int phase = 0; phase < 40; ++phase) {
    const auto seconds = static_cast<int>(1 + random() % 60);
    switch (random() % 7) {
      case 0: traffic.run(seconds / 6, 2000); break;
      case 1: traffic.run(3 * seconds, 0); break;
      case 2:
        rig.clock.step_wall(random() % 2 == 0 ? 1000h : -1000h);
        traffic.run(1, random() % 2);
        [[fallthrough]];
      case 3:
        if (random() % 2 == 0) rig.filter->close();
        traffic.pass(std::chrono::seconds(seconds));
        rig.clock.reboot();
        rig.restart();
        traffic.check_bounds();
        break;
      default: traffic.run(seconds, 20);
    }
  }
}

TEST_CASE("Repeats do not prolong a window", "[engine]") {
  Rig rig(windowed(100));
  std::string verdicts;
  for (int i = 0; i < 12; ++i, rig.clock.pass(20s)) verdicts += rig.add(1);
  CHECK(verdicts == "nsssssnsssss");
}

TEST_CASE("A wall clock that went back during downtime counts as no downtime", "[engine]") {
  Rig rig(windowed(100));
  rig.add(1);
  rig.clock.pass(90s);
  rig.filter->tick();
  rig.clock.step_wall(-24h);
  rig.restart();
  rig.clock.pass(10s);
  CHECK(rig.check(1) == "s");
  rig.clock.pass(25s);
  CHECK(rig.check(1) == "n");
}

TEST_CASE("A window takes at most 1.6 times a plain filter's memory, and follows the traffic", "[engine]") {
  const double rate = GENERATE(1e-6, 1e-9);
  engine::FilterOptions options = windowed(200'000, rate);
  options.persistence = store::Persistence::none;
  Rig rig(options);
  std::uint64_t next = 0;
  const auto peak_bytes = [&](Duration time, std::uint64_t keys_per_second) {
    std::uint64_t peak = 0;
    for (; time > 0s; time -= 1s, next += keys_per_second) {
      rig.add(next, keys_per_second);
      rig.clock.pass(1s);
      peak = std::max(peak, rig.filter->stats().bytes);
    }
    return peak;
  };
  const std::uint64_t plain = Rig(sized(200'000, rate)).filter->stats().bytes;
  CHECK(peak_bytes(3 * window, 2000) <= plain * 16 / 10);
  peak_bytes(2 * window, 100);
  CHECK(peak_bytes(window, 100) <= plain / 8);
  peak_bytes(2 * window, 0);
  CHECK(rig.environment.array_memory.used() == 0);
}

TEST_CASE("Expired keys leave the disk too", "[engine]") {
  Rig rig(windowed(100));
  rig.add(0, 20);
  rig.filter->save();
  CHECK(rig.files.contents().size() == 3);
  rig.clock.pass(2 * window);
  rig.filter->tick();
  rig.filter->save_if_due();
  CHECK(rig.files.contents().size() == 2);
}

}  // namespace dedupd::test
