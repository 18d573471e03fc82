#pragma once

// For holding the key reader against nlohmann/json.

#include <optional>
#include <string>
#include <vector>

#include "engine/batch.hpp"

namespace dedupd::test {

std::vector<engine::Event> read_all(const key::KeyScheme& scheme, const std::string& lines);

/// Whether the key reader found the line valid, with or without a key.
bool is_valid_json(const engine::Event& event);

/// Nothing where it cannot tell: it refuses lone surrogates and huge numbers, which RFC 8259 allows.
std::optional<bool> reference_accepts(const std::string& line);

}  // namespace dedupd::test
