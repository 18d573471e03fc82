#include "fuzz/stored_state.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cstring>

#include "fuzz/fuzz.hpp"
#include "support/fixture.hpp"
#include "support/reference.hpp"

namespace dedupd::fuzz {
namespace {

using namespace std::chrono_literals;

void check_keys(const test::Fixture& fixture, const test::Rig& rig, bool may_lack_some) {
  std::vector<Fingerprint> keys;
  for (const engine::Event& event :
       test::read_all(rig.filter->scheme(), fixture.events + "{\"id\":\"unsent\"}\n"))
    keys.push_back(event.key);
  const std::string verdicts = rig.decide(keys, engine::Op::check);
  expect(verdicts.back() == 'n', "damage invents no key");
  expect(verdicts.find('n') == keys.size() - 1 || may_lack_some, "what loads is whole");
}

void check_works(test::Rig& rig) {
  rig.filter->stats();
  // Arrays that the input merely claims to be huge would only test the machine.
  if (rig.environment.array_memory.used() > (1U << 20U)) return;
  const std::string verdict = rig.add(0);
  rig.clock.pass(1ms);
  rig.filter->close();
  rig.restart();
  expect(rig.filter->damage().empty(), "a state that was loaded and saved loads again");
  expect(verdict != "n" || rig.check(0) == "s", "it keeps a new key");
}

}  // namespace

void try_state_file(const std::string& name, std::string_view content, Checksums checksums) try {
  static const test::Fixture fixture("format-1");
  test::MemoryFiles disk(fixture.disk);
  disk.put("state/default/" + name, std::string(content));
  test::Rig rig(fixture.filters.front(), 1, 1U << 20U, disk);
  if (!rig.filter->damage().empty()) {
    expect(rig.add(0) == "S", "a damaged filter judges nothing");
    rig.filter->close();
    return expect(rig.files.contents() == disk.contents(), "a damaged state is left alone");
  }
  // A journal may have lost its tail in a crash.
  if (checksums == Checksums::as_given) check_keys(fixture, rig, name.starts_with("journal"));
  check_works(rig);
} catch (const ConfigError&) {
  expect(checksums == Checksums::mended, "damage is not taken for another key setting");
}

std::string mended_manifest(std::string_view manifest) {
  const std::string_view body = manifest.substr(manifest.find('\n') + 1);
  return fmt::format("dedupd state 1 {:016x}\n{}", XXH3_64bits(body.data(), body.size()), body);
}

std::string mended_journal(std::string_view journal) {
  constexpr std::size_t frame = 40;
  std::string mended(journal);
  std::uint32_t length = 0;
  for (std::size_t at = 1024; at + frame <= mended.size(); at += frame + (length + 7) / 8 * 8) {
    std::memcpy(&length, &mended[at + 12], sizeof length);
    if (at + frame + length > mended.size()) break;
    const std::uint64_t checksum = XXH3_64bits_withSeed(&mended[at + frame], length,
                                                        XXH3_64bits_withSeed(&mended[at + 8], frame - 8, at));
    std::memcpy(&mended[at], &checksum, sizeof checksum);
  }
  return mended;
}

}  // namespace dedupd::fuzz
