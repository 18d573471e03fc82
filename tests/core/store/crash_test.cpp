// One workload that grows, rotates, saves and clears, interrupted at each call to the disk in turn.

#include <map>

#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using namespace std::chrono_literals;
using Crash = MemoryFiles::Crash;
using store::Persistence;

constexpr Duration window = 100s;

/// What has been promised so far.
struct Promises {
  std::map<std::uint64_t, Duration> answered;  ///< Keys that got `new`, and when.
  std::uint64_t synced_below = 0;              ///< Those that must survive a power cut too.
  std::vector<Fingerprint> never_seen;         ///< Refused or cleared.
  std::uint64_t unsent_from = 0;
};

class Workload {
 public:
  explicit Workload(Persistence persistence) : rig(sized(40)), persistence_(persistence) {
    rig.options.shape.window = window;
    rig.options.persistence = persistence;
  }

  void run() {
    rig.restart();
    for (int round = 0; round < 7; ++round) {
      add(round == 2 ? 1500 : 8);
      add_by_claim(4);
      tick();
      if (round % 2 == 1) attempt([&] { rig.filter->save(); });
      if (round == 3) rig.restart();
      if (round == 5) clear();
      add(3);
      rig.clock.pass(30s);
      rig.filter->save_if_due();
    }
  }

  void add(std::uint64_t count) {
    const std::uint64_t first = std::exchange(promises.unsent_from, promises.unsent_from + count);
    std::vector<Fingerprint> keys = keys_of(first, count);
    keys.push_back(keys.back());
    const std::string verdicts = rig.decide(keys, engine::Op::add);
    REQUIRE(verdicts.back() == (verdicts[count - 1] == 'n' ? 's' : 'S'));
    for (std::uint64_t i = 0; i < count; ++i) note(first + i, verdicts[i] == 'n');
  }

  void tick() {
    rig.filter->tick();
    if (!rig.filter->stats().storage.failing) promises.synced_below = promises.unsent_from;
  }

  /// Starts from what a crash would leave now, and holds it to the promises.
  void check_crash(Crash crash, std::uint64_t seed) const {
    MemoryFiles disk(rig.files);
    disk.crash(crash, seed);
    const Rig after(rig.options, 1, 1ULL << 30U, disk, rig.clock);
    REQUIRE(after.filter->damage().empty());
    check_promises(after, crash == Crash::keep || (persistence_ == Persistence::sync && disk_is_sound)
                              ? UINT64_MAX
                              : promises.synced_below);
    REQUIRE(after.add(1'000'000) == "n");
  }

  void check_promises(const Rig& subject, std::uint64_t kept_below) const {
    std::vector<Fingerprint> owed;
    for (const auto& [key, time] : promises.answered) {
      if (key < kept_below && rig.clock.wall() - time <= window) owed.push_back(key_of(key));
    }
    REQUIRE(subject.decide(owed, engine::Op::check) == std::string(owed.size(), 's'));
    REQUIRE(subject.decide(promises.never_seen, engine::Op::check) ==
            std::string(promises.never_seen.size(), 'n'));
    REQUIRE(all_are(subject.check(promises.unsent_from, 20), 'n'));
  }

  Rig rig;
  Promises promises;
  bool disk_is_sound = true;

 private:
  template <class Action>
  static bool attempt(Action action) {
    return failure_of(action).empty();
  }

  void note(std::uint64_t key, bool is_recorded) {
    if (is_recorded) promises.answered[key] = rig.clock.wall();
    if (!is_recorded) promises.never_seen.push_back(key_of(key));
  }

  void add_by_claim(std::uint64_t count) {
    engine::Claimant claimant(rig.filter);
    const std::uint64_t first = std::exchange(promises.unsent_from, promises.unsent_from + count);
    const bool is_recorded =
        all_are(rig.add(first, count, &claimant), 'n') && claimant.take().commit() == Fault::none;
    for (std::uint64_t i = 0; i < count; ++i) note(first + i, is_recorded);
  }

  void clear() {
    const auto before = std::exchange(promises.answered, {});
    if (!attempt([&] { rig.filter->clear(); })) return;
    for (const auto& [key, time] : before) note(key, false);
  }

  Persistence persistence_;
};

}  // namespace

TEST_CASE("A crash at any call to the disk breaks no promise", "[store]") {
  Workload workload(GENERATE(Persistence::journal, Persistence::sync));
  std::uint64_t calls = 0;
  bool is_adding = false;
  workload.rig.files.allows = [&](const std::string& call, const std::string& path) {
    // Keys that arrive while a generation is being saved.
    if (call == "write" && has(path, "generation") && !std::exchange(is_adding, true)) {
      if (workload.promises.answered.size() % 2 == 1) workload.add(2);
      is_adding = false;
    }
    CAPTURE(calls, call, path);
    for (const Crash crash : {Crash::keep, Crash::drop, Crash::garble}) workload.check_crash(crash, ++calls);
    return true;
  };
  workload.run();
  CHECK(calls > 300);
}

TEST_CASE("A call that fails, once or for good, breaks no promise, and recording resumes", "[store]") {
  const Persistence persistence = GENERATE(Persistence::journal, Persistence::sync);
  const bool for_good = GENERATE(false, true);
  std::uint64_t failing = 0;
  for (std::uint64_t calls = 1; calls > failing; ++failing) {
    CAPTURE(failing, for_good, persistence == Persistence::sync);
    Workload workload(persistence);
    calls = 0;
    workload.rig.files.allows = [&](const std::string&, const std::string&) {
      return for_good ? calls++ < failing : calls++ != failing;
    };
    workload.disk_is_sound = !for_good;
    workload.run();
    workload.check_promises(workload.rig, UINT64_MAX);
    for (const Crash crash : {Crash::keep, Crash::drop, Crash::garble}) workload.check_crash(crash, failing);

    workload.rig.files.allows = nullptr;
    workload.rig.clock.pass(5s);
    workload.rig.filter->save_if_due();
    workload.tick();
    workload.add(1);
    REQUIRE(workload.promises.answered.contains(workload.promises.unsent_from - 1));
    workload.tick();
    workload.check_crash(Crash::drop, 0);
  }
  CHECK(failing > 100);
}

TEST_CASE("A snapshot is whole or absent after a crash", "[store]") {
  Rig rig(sized(10));
  rig.options.persistence = Persistence::snapshot;
  rig.restart();
  rig.add(0, 100);
  rig.filter->save();
  rig.add(100, 2000);
  std::uint64_t calls = 0;
  rig.files.allows = [&](const std::string&, const std::string&) {
    for (const Crash crash : {Crash::keep, Crash::drop, Crash::garble}) {
      MemoryFiles disk(rig.files);
      disk.crash(crash, ++calls);
      const Rig after(rig.options, 1, 1ULL << 30U, disk);
      const std::string later = after.check(100, 2000);
      CHECK(all_are(after.check(0, 100), 's'));
      CHECK(all_are(later, later.front()));
    }
    return true;
  };
  rig.filter->close();
  CHECK(calls > 30);
}

}  // namespace dedupd::test
