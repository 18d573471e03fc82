#pragma once

#include <cstdint>

namespace dedupd {

/// A key as 128 uniformly random bits. Everything past the key reader sees only this.
struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

}  // namespace dedupd
