#include <optional>

#include "fuzz/fuzz.hpp"
#include "fuzz/stored_state.hpp"
#include "store/undelivered.hpp"
#include "support/memory_files.hpp"

namespace dedupd::fuzz {
namespace {

/// Nothing if the file is refused.
std::optional<std::string> lines_in(const std::string& content) try {
  test::MemoryFiles disk;
  disk.put("kept", content);
  std::string lines;
  for (const auto& part : store::read_undelivered(disk, "kept")) {
    expect(part.lines.empty() || part.lines.ends_with('\n'), "no part would run into the next event");
    lines += part.lines;
  }

  return lines;
} catch (const store::Damage&) {
  return std::nullopt;
}

}  // namespace

void try_input(std::string_view input) {
  const std::optional<std::string> lines = lines_in(std::string(input));
  expect(!lines || lines == "{\"id\":\"kept\"}\n", "what is read is what the fixture kept");
  lines_in(mended_journal(input));
}

}  // namespace dedupd::fuzz
