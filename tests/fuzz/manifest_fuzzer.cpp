#include "fuzz/fuzz.hpp"
#include "fuzz/stored_state.hpp"

void dedupd::fuzz::try_input(std::string_view input) {
  try_state_file("manifest", input, Checksums::as_given);
  try_state_file("manifest", mended_manifest(input), Checksums::mended);
}
