#include "support/reference.hpp"

#include <nlohmann/json.hpp>

namespace dedupd::test {

std::vector<engine::Event> read_all(const key::KeyScheme& scheme, const std::string& lines) {
  engine::Batch batch;
  batch.parse(lines, {.scheme = &scheme, .max_line = 1U << 20U}, nullptr);
  return batch.events();
}

bool is_valid_json(const engine::Event& event) {
  return event.fault == Fault::none || describe(event.fault).code == ErrorCode::key;
}

std::optional<bool> reference_accepts(const std::string& line) {
  if (line.find('\0') != std::string::npos) return false;  // It would stop there.
  try {
    return !nlohmann::json::parse(line).is_discarded();
  } catch (const nlohmann::json::exception& error) {
    const std::string_view why = error.what();
    if (why.find("surrogate") != std::string_view::npos || why.find("overflow") != std::string_view::npos)
      return std::nullopt;
    return false;
  }
}

}  // namespace dedupd::test
