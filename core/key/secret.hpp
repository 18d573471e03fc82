#pragma once

#include <array>
#include <cstdint>

namespace dedupd::key {

/// Each kind of thing is hashed under its own part of the secret, so two kinds never share a fingerprint.
enum class Domain : std::uint8_t { string, word, member, object, sequence, several };

/// Random bytes made with a filter and stored with it. Without them nobody can aim a collision.
struct Secret {
  static constexpr std::size_t domain_bytes = 192;
  std::array<std::uint8_t, 6 * domain_bytes> bytes{};

  /// Throws IoError.
  static Secret random();
};

}  // namespace dedupd::key
