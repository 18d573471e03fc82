// State stored by a release opens in every later one. Add a fixture for each format; never change one.

#include <fmt/format.h>

#include <filesystem>

#include "base/descriptor.hpp"
#include "config/resolve.hpp"
#include "store/undelivered.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

namespace fs = std::filesystem;

const fs::path fixtures = DEDUPD_SOURCE_DIR "/tests/fixtures";

std::string text_of(const fs::path& path) {
  return read_small_file(path, 1U << 20U);
}

std::vector<Fingerprint> fingerprints(const key::KeyScheme& scheme, const std::string& lines) {
  engine::Batch batch;
  batch.parse(lines, {.scheme = &scheme, .max_line = 1000}, nullptr);
  std::vector<Fingerprint> keys;
  for (const engine::Event& event : batch.events()) {
    REQUIRE(event.fault == Fault::none);
    keys.push_back(event.key);
  }
  return keys;
}

}  // namespace

TEST_CASE("State from each released format opens whole", "[store]") {
  const fs::path fixture = fixtures / GENERATE("format-1");
  MemoryFiles disk;
  for (const auto& entry : fs::recursive_directory_iterator(fixture / "state")) {
    if (entry.is_regular_file()) disk.put(entry.path().lexically_relative(fixture), text_of(entry));
  }
  const std::string settings = "state_dir = state\n" + text_of(fixture / "dedupd.conf");
  for (const engine::FilterOptions& options : config::resolve(config::parse_config(settings, "")).filters) {
    CAPTURE(options.name);
    Rig rig(options, 1, 1ULL << 30U, disk);
    for (int run = 0; run < 2; ++run) {  // As it was stored, and as this version stores it again.
      CHECK(rig.filter->stats().keys == 100);
      const std::string lines = text_of(fixture / "events.ndjson") + "{\"id\":\"unsent\"}\n";
      CHECK(rig.decide(fingerprints(rig.filter->scheme(), lines), engine::Op::check) ==
            std::string(100, 's') + "n");
      rig.filter->close();
      rig.restart();
    }
  }
  const auto kept = store::read_undelivered(disk, "state/undelivered.d/listen.forward");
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
    const std::vector<Fingerprint> keys = fingerprints(scheme, text_of(fixtures / "format-1/events.ndjson"));
    for (const Fingerprint& key : std::span(keys).first(15)) {
      found += fmt::format("{:016x}{:016x} {} {} {}\n", key.high, key.low, classic.bit_positions(key).back(),
                           blocked.bit_positions(key).back(), spec);
    }
  }
  CHECK(found == text_of(fixtures / "format-1/fingerprints.txt"));
}

}  // namespace dedupd::test
