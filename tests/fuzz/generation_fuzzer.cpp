#include "fuzz/fuzz.hpp"
#include "fuzz/stored_state.hpp"

void dedupd::fuzz::try_input(std::string_view input) {
  try_state_file("generation-1-2", input, Checksums::as_given);
}
