#pragma once

// JSON replies as a person would rather read them.

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/clock.hpp"

namespace dedupd::cli {

using Json = nlohmann::ordered_json;

/// One member a line.
std::string object_table(const Json& object);

/// One filter a line, from their stats. `before` is those of `interval` ago, and gives the rates.
std::string filters_table(const std::vector<Json>& now, const std::vector<Json>& before, Duration interval);

}  // namespace dedupd::cli
