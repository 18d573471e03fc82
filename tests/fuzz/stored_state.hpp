#pragma once

// The state folder of the format's fixture, with one file replaced by the fuzzer's input.

#include <string>
#include <string_view>

namespace dedupd::fuzz {

enum class Checksums : bool { as_given, mended };

/// Loads the filter with `content` as that file of its folder. It is either refused and left alone, or it
/// works. With the checksums as given, it also has the keys that it should.
void try_state_file(const std::string& name, std::string_view content, Checksums checksums);

// Mending lets the fuzzer reach what lies behind a checksum. These follow docs/state-format.md.
std::string mended_manifest(std::string_view manifest);
std::string mended_journal(std::string_view journal);

}  // namespace dedupd::fuzz
