// Lines of JSON, with nlohmann/json as the judge of validity and equality.

#include <nlohmann/json.hpp>

#include <array>

#include "base/text.hpp"
#include "config/values.hpp"
#include "fuzz/fuzz.hpp"
#include "support/reference.hpp"

namespace dedupd::fuzz {
namespace {

using nlohmann::json;

/// The same value in the reference's own spelling; nothing if that would lose a digit or a repeated name.
std::optional<std::string> respelled(const std::string& line) {
  bool is_exact = true;
  std::size_t names = 0;
  const json value = json::parse(line, [&](int, json::parse_event_t event, const json& item) {
    is_exact = is_exact && !item.is_number_float();
    if (event == json::parse_event_t::key) ++names;
    if (event == json::parse_event_t::object_end) names -= item.size();
    return true;
  });
  return is_exact && names == 0 ? std::optional(value.dump(-1, ' ', true)) : std::nullopt;
}

bool have_one_key(const engine::Event& a, const engine::Event& b) {
  return a.fault == b.fault && (a.fault != Fault::none || a.key == b.key);
}

void check_line(const key::KeyScheme& scheme, const std::string& line, const engine::Event& among_others) {
  const engine::Event alone = test::read_all(scheme, line + "\n").at(0);
  expect(have_one_key(alone, among_others), "a line's key does not depend on its neighbours");
  const std::optional<bool> accepted = test::reference_accepts(line);
  if (!accepted || alone.fault == Fault::too_deep) return;
  expect(*accepted == test::is_valid_json(alone), "a line is valid just when the reference says so");
  if (const std::optional<std::string> other = *accepted ? respelled(line) : std::nullopt)
    expect(have_one_key(alone, test::read_all(scheme, *other + "\n").at(0)), "spelling does not matter");
}

}  // namespace

void try_input(std::string_view input) {
  static const key::Secret secret = key::Secret::random();
  static const std::array<key::KeyScheme, 4> schemes{
      key::KeyScheme({}, secret), key::KeyScheme({key::parse_key("id")}, secret),
      key::KeyScheme({key::parse_key("a?, a.b?, c.0?, \"c.0\".d?")}, secret),
      key::KeyScheme({{}, key::parse_ignore("a.b, c.1")}, secret)};
  if (input.empty()) return;
  const key::KeyScheme& scheme = schemes.at(static_cast<unsigned char>(input[0]) % schemes.size());
  const std::string lines = std::string(input.substr(1)) + "\n";
  const std::vector<engine::Event> events = test::read_all(scheme, lines);
  std::size_t next = 0;
  for (const std::string_view line : config::split(lines, "\n")) {
    if (!trim(without_byte_order_mark(line)).empty())
      check_line(scheme, std::string(line), events.at(next++));
  }
  expect(next == events.size(), "each line that is not blank is one event");
}

}  // namespace dedupd::fuzz
