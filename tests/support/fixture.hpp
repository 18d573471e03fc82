#pragma once

#include <string>
#include <vector>

#include "support/rig.hpp"

namespace dedupd::test {

/// The content of a file under tests/fixtures.
std::string fixture_text(const std::string& path);

/// The state that a released format left, under `state` on a disk in memory.
struct Fixture {
  explicit Fixture(const std::string& format);

  MemoryFiles disk;
  std::vector<engine::FilterOptions> filters;
  std::string events;  ///< Each filter has taken these.
};

}  // namespace dedupd::test
