#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace dedupd::fuzz {

/// What each target defines. It may throw nothing.
void try_input(std::string_view input);

inline void expect(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "It does not hold that %s.\n", property);
  std::abort();
}

}  // namespace dedupd::fuzz
