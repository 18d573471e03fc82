#include "support/fixture.hpp"

#include <filesystem>

#include "base/descriptor.hpp"
#include "config/resolve.hpp"

namespace dedupd::test {
namespace {

namespace fs = std::filesystem;

fs::path fixtures() {
  return DEDUPD_SOURCE_DIR "/tests/fixtures";
}

}  // namespace

std::string fixture_text(const std::string& path) {
  return read_small_file(fixtures() / path, 1U << 20U);
}

Fixture::Fixture(const std::string& format) : events(fixture_text(format + "/events.ndjson")) {
  for (const auto& entry : fs::recursive_directory_iterator(fixtures() / format / "state")) {
    if (entry.is_regular_file())
      disk.put(entry.path().lexically_relative(fixtures() / format), fixture_text(entry.path()));
  }
  const std::string settings = "state_dir = state\n" + fixture_text(format + "/dedupd.conf");
  filters = config::resolve(config::parse_config(settings, "")).filters;
}

}  // namespace dedupd::test
