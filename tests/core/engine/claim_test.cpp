#include <deque>
#include <map>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {

using engine::Claimant;

TEST_CASE("A claim is remembered only when it is committed", "[engine]") {
  const Rig rig(sized(100));
  Claimant claimant(rig.filter);
  CHECK(rig.add(0, 2, &claimant) == "nn");
  engine::Claims delivered = claimant.take();
  CHECK(rig.add(0, 3, &claimant) == "ssn");
  CHECK(rig.check(0, 3) == "nnn");
  CHECK(delivered.commit() == Fault::none);
  CHECK(rig.check(0, 3) == "ssn");
  claimant.take().release();
  CHECK(rig.add(0, 3) == "ssn");
}

TEST_CASE("Another claimant is held, and a client with no transaction is told new", "[engine]") {
  const Rig rig(sized(100));
  Claimant first(rig.filter);
  Claimant second(rig.filter);
  rig.add(1, 2, &first);
  CHECK(rig.add(0, 4, &second) == "nhhn");
  CHECK(rig.add(1) == "n");
  CHECK(rig.add(1, 2, &second) == "sh");
  first.take().release();
  CHECK(rig.add(1, 2, &second) == "sn");
}

TEST_CASE("A request that stops at a held key claims nothing after it", "[engine]") {
  const Rig rig(sized(100));
  Claimant first(rig.filter);
  Claimant second(rig.filter);
  rig.add(2, 1, &first);
  std::vector<engine::Event> events{{key_of(1)}, {key_of(2)}, {key_of(3)}};
  engine::Request request{events, &second, true};
  rig.filter->decide(request);
  CHECK(request.decided == 1);
  CHECK(second.take().keys().size() == 1);
  CHECK(rig.add(3, 1, &first) == "n");
}

TEST_CASE("A claim reserves room, so full comes before delivery", "[engine]") {
  engine::FilterOptions options = sized(3);
  options.shape.when_full = filter::WhenFull::refuse;
  const Rig rig(options);
  Claimant claimant(rig.filter);
  CHECK(rig.add(0, 2, &claimant) == "nn");
  engine::Claims delivered = claimant.take();
  CHECK(rig.add(2, 2, &claimant) == "nF");
  CHECK(rig.add(10) == "F");
  CHECK(delivered.commit() == Fault::none);
  claimant.take().release();
  CHECK(rig.add(10, 2) == "nF");
}

TEST_CASE("Claims stay within their budget, and what was claimed can be committed", "[engine]") {
  const Rig rig(sized(10));
  Claimant claimant(rig.filter);
  const std::string verdicts = rig.add(0, 300'000, &claimant);
  const std::size_t claimed = verdicts.find('F');
  CHECK(claimed > 100'000);
  CHECK(all_are(verdicts.substr(claimed), 'F'));
  CHECK(rig.environment.buffer_memory.used() <= rig.environment.buffer_memory.limit());
  CHECK(claimant.take().commit() == Fault::none);
  CHECK(all_are(rig.check(0, claimed), 's'));
  CHECK(rig.filter->stats().estimated_error_rate <= 1e-12);
  rig.filter->tick();
  CHECK(rig.environment.buffer_memory.used() == 0);
}

TEST_CASE("A few claims are made even when buffers have used up the budget", "[engine]") {
  Rig rig(sized(100'000));
  Lease buffers(rig.environment.buffer_memory);
  buffers.resize(rig.environment.buffer_memory.limit());
  Claimant claimant(rig.filter);
  CHECK(all_are(rig.add(0, 20'000, &claimant), 'n'));
}

TEST_CASE("Another's failed write does not undo a claimant's own repeat", "[engine]") {
  engine::FilterOptions options = sized(100);
  options.persistence = store::Persistence::journal;
  Rig rig(options);
  Claimant claimant(rig.filter);
  rig.add(0, 1, &claimant);
  rig.files.allows = [](const std::string&, const std::string&) { return false; };
  std::array<engine::Event, 2> events{{{key_of(0)}, {key_of(0)}}};
  engine::Request plain{std::span(events).first(1)};
  engine::Request repeat{std::span(events).last(1), &claimant};
  rig.filter->decide(std::array{&plain, &repeat});
  CHECK(std::string{letter_of(events[0]), letter_of(events[1])} == "Ss");
}

TEST_CASE("Random claims, commits, rollbacks and plain adds agree with an exact model", "[engine]") {
  const std::uint64_t seed = GENERATE(1, 2, 3);
  std::mt19937_64 random(seed);
  const Rig rig(sized(50));
  std::deque<Claimant> claimants;
  std::vector<std::deque<std::uint64_t>> claimed(3);
  for (std::size_t i = 0; i < claimed.size(); ++i) claimants.emplace_back(rig.filter);
  std::map<std::uint64_t, std::size_t> owners;
  std::set<std::uint64_t> recorded;
  for (std::uint64_t step = 0; step < 20'000; ++step) {
    const std::size_t who = random() % claimed.size();
    const std::uint64_t key = step / 2 + random() % 2000;
    const std::uint64_t action = random() % 1000;
    if (action < 900) {
      const auto owner = owners.find(key);
      const char* wanted = recorded.contains(key)  ? "s"
                           : owner == owners.end() ? "n"
                           : owner->second == who  ? "s"
                                                   : "h";
      REQUIRE(rig.add(key, 1, &claimants[who]) == wanted);
      if (*wanted != 'n') continue;
      owners[key] = who;
      claimed[who].push_back(key);
    } else if (action < 990) {
      REQUIRE(rig.add(key) == (recorded.insert(key).second ? "n" : "s"));
    } else {
      const bool commits = action < 997;
      engine::Claims claims = claimants[who].take();
      if (commits) REQUIRE(claims.commit() == Fault::none);
      for (; !claimed[who].empty(); claimed[who].pop_front()) {
        owners.erase(claimed[who].front());
        if (commits) recorded.insert(claimed[who].front());
      }
    }
  }
  CHECK(rig.filter->stats().claims == owners.size());
}

}  // namespace dedupd::test
