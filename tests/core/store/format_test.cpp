// State stored by a release opens in every later one. Add a fixture for each format; never change one.

#include <fmt/format.h>

#include "store/undelivered.hpp"
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/reference.hpp"

namespace dedupd::test {
namespace {

std::vector<Fingerprint> fingerprints(const key::KeyScheme& scheme, const std::string& lines) {
  std::vector<Fingerprint> keys;
  for (const engine::Event& event : read_all(scheme, lines)) {
    REQUIRE(event.fault == Fault::none);
    keys.push_back(event.key);
  }
  return keys;
}

}  // namespace

TEST_CASE("State from each released format opens whole", "[store]") {
  Fixture fixture(GENERATE("format-1"));
  for (const engine::FilterOptions& options : fixture.filters) {
    CAPTURE(options.name);
    Rig rig(options, 1, 1ULL << 30U, fixture.disk);
    for (int run = 0; run < 2; ++run) {  // As it was stored, and as this version stores it again.
      CHECK(rig.filter->stats().keys == 100);
      const std::string lines = fixture.events + "{\"id\":\"unsent\"}\n";
      CHECK(rig.decide(fingerprints(rig.filter->scheme(), lines), engine::Op::check) ==
            std::string(100, 's') + "n");
      rig.filter->close();
      rig.restart();
    }
  }
  const auto kept = store::read_undelivered(fixture.disk, "state/undelivered.d/listen.forward");
  REQUIRE(kept.size() == 1);
  CHECK(kept[0].lines == "{\"id\":\"kept\"}\n");
  CHECK(kept[0].keys.size() == 1);
}

TEST_CASE("Keys have their golden fingerprints and bits", "[store]") {
  key::Secret secret;
  for (std::size_t i = 0; i < secret.bytes.size(); ++i)
    secret.bytes[i] = static_cast<std::uint8_t>(key_of(i).low);
  const filter::Bloom classic({filter::Layout::classic, 1'000'003, 2});
  const filter::Bloom blocked({filter::Layout::blocked, 512ULL * 2 * 4 * 101, 16, 4});
  std::string found;
  for (const char* spec : {"*", "id", "id, more.0?"}) {
    const key::KeyScheme scheme({key::parse_key(spec)}, secret);
    const std::vector<Fingerprint> keys = fingerprints(scheme, fixture_text("format-1/events.ndjson"));
    for (const Fingerprint& key : std::span(keys).first(15)) {
      found += fmt::format("{:016x}{:016x} {} {} {}\n", key.high, key.low, classic.bit_positions(key).back(),
                           blocked.bit_positions(key).back(), spec);
    }
  }
  CHECK(found == fixture_text("format-1/fingerprints.txt"));
}

}  // namespace dedupd::test
