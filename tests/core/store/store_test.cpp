#include "filter/policy.hpp"
#include "store/undelivered.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using namespace std::chrono_literals;
using store::Persistence;

engine::FilterOptions stored(std::uint64_t capacity, Persistence persistence = Persistence::journal) {
  engine::FilterOptions options = sized(capacity);
  options.persistence = persistence;
  return options;
}

/// A manifest, a generation and a journal with synced keys.
void fill(const Rig& rig) {
  rig.add(0, 50);
  rig.filter->save();
  rig.add(50, 30);
  rig.filter->tick();
}

void check_refused(const engine::FilterOptions& options, const MemoryFiles& disk, const std::string& path) {
  const Rig rig(options, 1, 1ULL << 30U, disk);
  CHECK(has(rig.filter->damage(), path));
  CHECK(has(rig.filter->damage(), "dedupd reset default"));
  CHECK(rig.add(0) + rig.add(500) == "SS");
  CHECK(rig.filter->stats().storage.failing);
  CHECK_FALSE(failure_of([&] { rig.filter->clear(); }).empty());
  rig.filter->tick();
  rig.filter->close();
  CHECK((rig.files.contents() == disk.contents()));
}

}  // namespace

TEST_CASE("A cut, flipped or missing file is named, and nothing is loaded or overwritten", "[store]") {
  const Rig rig(stored(100));
  fill(rig);
  REQUIRE(rig.files.contents().size() == 3);
  for (const auto& [path, content] : rig.files.contents()) {
    CAPTURE(path);
    // The middle of a journal's header, and the end of a generation's file, are padding.
    const std::size_t late = has(path, "generation") ? 5000 : content.size() - 9;
    for (const std::size_t at : {std::size_t{0}, std::size_t{1030}, late}) {
      CAPTURE(at);
      MemoryFiles disk(rig.files);
      disk.put(path, content.substr(0, at));
      check_refused(rig.options, disk, path);
      disk.put(path, content.substr(0, at) + static_cast<char>(content[at] ^ 4) + content.substr(at + 1));
      check_refused(rig.options, disk, path);
    }
    MemoryFiles disk(rig.files);
    disk.remove(path);
    check_refused(rig.options, disk, path);
  }
}

TEST_CASE("State in a newer format is left alone", "[store]") {
  Rig rig(stored(100));
  std::string manifest = rig.files.contents().at("state/default/manifest");
  rig.files.put("state/default/manifest", manifest.replace(13, 1, "2"));
  check_refused(rig.options, rig.files, "has format 2, from a newer dedupd");
}

TEST_CASE("A torn tail costs only the record that it tore", "[store]") {
  Rig rig(stored(100));
  fill(rig);
  rig.add(80, 5);
  const std::string journal = rig.files.contents().at("state/default/journal-2");
  rig.files.put("state/default/journal-2", journal.substr(0, journal.size() - 3));
  rig.restart();
  CHECK(rig.add(78, 4) == "ssnn");
  rig.restart();
  CHECK(rig.check(80, 3) == "ssn");
  CHECK(rig.filter->stats().keys == 82);
}

TEST_CASE("State reopens under any other size, rate, window or persistence, and loses nothing", "[store]") {
  Rig rig(stored(100));
  std::uint64_t keys = 0;
  const std::vector<filter::Shape> shapes{{.capacity = 5000, .error_rate = 1e-12},
                                          {.capacity = 10, .error_rate = 1e-18},
                                          {.capacity = 10, .error_rate = 1e-9, .window = 1h},
                                          {.m = 100'000, .k = 30},
                                          {.capacity = 100, .error_rate = 1e-12}};
  for (const filter::Shape& shape : shapes) {
    CHECK(all_are(rig.add(keys, 300), 'n'));
    keys += 300;
    if (rig.options.persistence == Persistence::snapshot) rig.filter->close();
    rig.options.shape = shape;
    rig.options.persistence = keys % 900 == 600 ? Persistence::snapshot : Persistence::journal;
    rig.restart();
    CHECK(all_are(rig.check(0, keys), 's'));
    const engine::Stats stats = rig.filter->stats();
    CHECK(stats.keys == keys);
    CHECK(stats.layout == shape.layout());
    CHECK(stats.estimated_error_rate <= stats.error_rate);
  }
  const Rig more_threads(rig.options, 4, 1ULL << 30U, rig.files);
  CHECK(all_are(more_threads.check(0, keys), 's'));
}

TEST_CASE("A state without keys takes another key", "[store]") {
  Rig rig(stored(100));
  for (const char* key : {"a", "b", "c"}) {
    if (*key == 'b') rig.filter->close();
    rig.options.key.fields = key::parse_key(key);
    rig.restart();
  }
  const key::Secret secret = rig.filter->scheme().secret;
  rig.add(0);
  rig.restart();
  CHECK((rig.check(0) == "s" && rig.filter->scheme().secret.bytes == secret.bytes));
}

TEST_CASE("Another key is refused, with the way out", "[store]") {
  Rig rig(stored(100));
  rig.add(0);
  if (GENERATE(false, true)) rig.filter->close();
  rig.options.key.ignored = key::parse_ignore("ts");
  const std::string message = failure_of([&] { rig.restart(); });
  CHECK(has(message, "recorded with key '*', but key and ignore now give '* without ts'"));
  CHECK(has(message, "dedupd reset default"));
}

TEST_CASE("The journal stays within the filter's size, and a sealed generation is written once", "[store]") {
  Rig rig(stored(100));
  rig.add(0, 101);
  rig.filter->save();
  rig.files.allows = [](const std::string& call, const std::string& path) {
    return call != "create" || !has(path, "generation-1-");
  };
  for (std::uint64_t first = 101; first < 400'000; first += 10'000) {
    rig.add(first, 10'000);
    rig.filter->save_if_due();
    const engine::Stats stats = rig.filter->stats();
    REQUIRE(stats.storage.journal_bytes <= store::journal_limit(stats.bytes));
    REQUIRE(stats.storage.failed_saves == 0);
  }
}

TEST_CASE("A save that cannot fit is not tried, and the journal carries on", "[store]") {
  Rig rig(stored(100));
  rig.add(0, 10);
  rig.files.free_space = 100;
  CHECK(has(failure_of([&] { rig.filter->save(); }), "free"));
  CHECK(rig.add(9, 2) == "sn");
  rig.filter->close();
  rig.restart();
  CHECK(all_are(rig.check(0, 11), 's'));
}

TEST_CASE("Snapshots are taken on their interval, and a failed one stops recording", "[store]") {
  engine::FilterOptions options = stored(100, Persistence::snapshot);
  options.snapshot_interval = 60s;
  Rig rig(options);
  rig.add(0);
  rig.clock.pass(59s);
  rig.filter->save_if_due();
  CHECK(rig.files.contents().empty());
  rig.clock.pass(1s);
  rig.files.free_space = 0;
  rig.filter->save_if_due();
  CHECK(rig.add(0, 2) == "sS");
  rig.files.free_space = UINT64_MAX;
  rig.clock.pass(1s);
  rig.filter->save_if_due();
  CHECK(rig.add(1) == "n");
  rig.restart();
  CHECK(rig.check(0, 2) == "sn");
}

TEST_CASE("Keys whose sync failed before a kill are made safe by the next run", "[store]") {
  Rig rig(stored(100));
  rig.add(0, 10);
  rig.files.allows = [](const std::string& call, const std::string&) { return call != "sync"; };
  rig.filter->tick();
  rig.files.allows = nullptr;
  rig.restart();
  rig.filter->save_if_due();
  rig.files.crash(MemoryFiles::Crash::drop, 0);
  rig.restart();
  CHECK(all_are(rig.check(0, 10), 's'));
}

TEST_CASE("A key that gets `new` though its sync failed outlasts a kill", "[store]") {
  Rig rig(stored(100, Persistence::sync));
  rig.files.allows = [](const std::string& call, const std::string&) { return call != "sync"; };
  CHECK(rig.add(0) == "n");
  CHECK(rig.add(1) == "S");
  rig.files.allows = nullptr;
  rig.restart();
  CHECK(rig.check(0, 2) == "sn");
}

TEST_CASE("Two failed writes do not add up to a record", "[store]") {
  Rig rig(stored(100));
  rig.files.allows = [](const std::string& call, const std::string&) { return call != "write"; };
  CHECK(rig.add(0, 2) == "SS");
  CHECK(rig.add(0) == "S");
  rig.files.allows = nullptr;
  rig.restart();
  CHECK(rig.add(0, 2) == "nn");
}

TEST_CASE("A start removes nothing on the word of a manifest that may not be on disk", "[store]") {
  Rig rig(stored(100));
  fill(rig);
  bool is_renamed = false;
  rig.files.allows = [&](const std::string& call, const std::string& path) {
    is_renamed = is_renamed || (call == "rename" && has(path, "manifest"));
    return call != "sync folder" || !is_renamed;
  };
  for (int run = 0; run < 2; ++run) {
    CHECK(has(failure_of([&] { rig.filter->save(); }), "sync folder"));
    rig.restart();
  }
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    MemoryFiles disk(rig.files);
    disk.crash(MemoryFiles::Crash::garble, seed);
    REQUIRE(all_are(Rig(rig.options, 1, 1ULL << 30U, disk).check(0, 80), 's'));
  }
}

TEST_CASE("A filter that was closed does not claim to be cleared", "[store]") {
  const Rig rig(stored(100));
  rig.filter->close();
  CHECK(has(failure_of([&] { rig.filter->clear(); }), "was removed"));
}

TEST_CASE("A manifest with a right checksum and impossible content is refused", "[store]") {
  const Rig rig(stored(100));
  fill(rig);
  using Change = void (*)(store::Manifest&);
  for (const Change change : std::initializer_list<Change>{
           [](store::Manifest& manifest) { manifest.bits.clear(); },
           [](store::Manifest& manifest) { manifest.roster.next_id = 1; },
           [](store::Manifest& manifest) { manifest.stamp.age = Duration::min(); },
           [](store::Manifest& manifest) { manifest.roster.generations[0].geometry.regions = 3; }}) {
    MemoryFiles disk(rig.files);
    store::Manifest manifest = store::read_manifest(disk, rig.options.folder).value();
    change(manifest);
    store::write_manifest(disk, rig.options.folder, manifest);
    check_refused(rig.options, disk, "manifest is not understood");
  }
}

TEST_CASE("Without persistence the disk is not touched", "[store]") {
  Rig rig(stored(100));
  fill(rig);
  rig.files.allows = [](const std::string&, const std::string&) { return false; };
  rig.options.persistence = Persistence::none;
  rig.restart();
  CHECK(rig.add(0) == "n");
  CHECK(failure_of([&] { rig.filter->close(); }).empty());
}

TEST_CASE("Undelivered events come back with their keys", "[store]") {
  MemoryFiles files;
  store::write_undelivered(files, "kept", "a.forward", {{"one\n", keys_of(0, 1)}, {"two\nthree\n", {}}});
  files.crash(MemoryFiles::Crash::drop, 0);
  const auto parts = store::read_undelivered(files, "kept/a.forward");
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].lines + parts[1].lines == "one\ntwo\nthree\n");
  CHECK((parts[0].keys == keys_of(0, 1) && parts[1].keys.empty()));
  // The power cut has cost the mark, which would have shown that the file is cut.
  const std::string content = files.contents().at("kept/a.forward");
  files.put("kept/a.forward", content.substr(0, content.size() - 50));
  CHECK(has(failure_of([&] { store::read_undelivered(files, "kept/a.forward"); }), "is damaged"));
}

}  // namespace dedupd::test
