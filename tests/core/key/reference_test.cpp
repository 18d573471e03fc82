// Seeded properties, with nlohmann/json as the independent judge of validity and equality.

#include "support/reference.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "support/catch.hpp"

namespace dedupd::test {
namespace {

using nlohmann::json;

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  /// From few parts, so that different values are often nearly the same.
  json value(unsigned depth) {
    const std::array<json, 8> scalars{nullptr, true, false, 0, 1, 10, -25, 4500};
    const std::size_t kind = below(depth == 0 ? 2 : 5);
    if (kind == 0) return scalars.at(below(scalars.size()));
    if (kind == 1) return text();
    json container = kind == 2 ? json::array() : json::object();
    for (std::size_t count = below(4); count > 0; --count)
      (kind == 2 ? container.emplace_back() : container[text()]) = value(depth - 1);
    return container;
  }

  std::string spell(const json& value) {
    if (value.is_string()) return space() + spell_text(value) + space();
    if (value.is_number()) return space() + spell_number(value) + space();
    if (!value.is_structured()) return space() + value.dump() + space();
    std::vector<std::string> items;
    for (const auto& [name, item] : value.items())
      items.push_back((value.is_object() ? spell(name) + ":" : "") + spell(item));
    if (value.is_object()) std::ranges::shuffle(items, random_);
    std::string joined = space();
    for (const std::string& item : items) joined += (&item == items.data() ? "" : ",") + item;
    return value.is_object() ? "{" + joined + "}" : "[" + joined + "]";
  }

  std::string mangle(std::string line) {
    constexpr std::string_view bytes("{}[],:\"\\ 019-+.eEutn\t\x0C\x1A\x7F\xC3\xA9\xFF\0", 28);
    for (std::size_t edits = 1 + below(2); edits > 0; --edits)
      line.replace(below(line.size() + 1), below(3), below(2), bytes[below(bytes.size())]);
    return line;
  }

 private:
  std::string space() { return std::array{"", "", "", " ", "\t\r "}.at(below(5)); }

  std::string text() {
    std::string characters;
    for (std::size_t count = below(3); count > 0; --count)
      characters += std::array{"a", "1", "\"", "\\", "\n", "\xC3\xA9", "\xF0\x9F\x98\x80", "}"}.at(below(8));
    return characters;
  }

  std::string spell_text(const json& value) {
    std::string spelled = value.dump(-1, ' ', below(2) == 0);
    if (spelled.starts_with("\"a") && below(2) == 0) spelled.replace(1, 1, "\\u0061");
    return spelled;
  }

  std::string spell_number(int number) {
    switch (below(number == 0 ? 2 : 4)) {
      case 0: return fmt::format("{}", number);
      case 1: return fmt::format("{}.00", number);
      case 2: return fmt::format("{}00E-02", number);
      default: return fmt::format("{:e}", static_cast<double>(number));
    }
  }

  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("Two events have one fingerprint just when the reference finds their keys equal", "[key]") {
  const bool is_whole = GENERATE(true, false);
  const key::KeyScheme scheme({key::parse_key(is_whole ? "*" : "k")}, key::Secret::random());
  Writer writer(1);
  std::map<json, std::pair<std::uint64_t, std::uint64_t>> by_value;
  std::map<std::pair<std::uint64_t, std::uint64_t>, json> by_key;
  for (int round = 0; round < 3000; ++round) {
    const json value = json::array({writer.value(3)});
    const auto event = [&] {
      return writer.spell(is_whole ? value : json{{"k", value}, {"other", writer.value(2)}}) + "\n";
    };
    const std::string lines = event() + event();
    CAPTURE(lines);
    const std::vector<engine::Event> events = read_all(scheme, lines);
    REQUIRE(events.at(0).fault == Fault::none);
    REQUIRE(events.at(0).key == events.at(1).key);
    const std::pair key(events[0].key.low, events[0].key.high);
    REQUIRE((by_value.emplace(value, key).first->second == key));
    REQUIRE((by_key.emplace(key, value).first->second == value));
  }
  CHECK(by_key.size() > 1000);
}

TEST_CASE("A line is valid just when the reference says so, whatever its neighbours are", "[key]") {
  const key::KeyScheme scheme({key::parse_key(GENERATE("*", "a.0, 1"))}, key::Secret::random());
  Writer writer(2);
  int valid = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string line = writer.mangle(writer.spell(writer.value(2)));
    if (trim(line).empty()) continue;
    CAPTURE(printable(line));
    const engine::Event alone = read_all(scheme, line + "\n").at(0);
    const engine::Event among = read_all(scheme, "[" + writer.mangle("\"a\"") + "\n" + line + "\n1]\n").at(1);
    REQUIRE(alone.fault == among.fault);
    REQUIRE((alone.fault != Fault::none || alone.key == among.key));
    const std::optional<bool> accepted = reference_accepts(line);
    if (!accepted) continue;
    REQUIRE(*accepted == is_valid_json(alone));
    valid += *accepted ? 1 : 0;
  }
  CHECK(valid > 1000);
}

}  // namespace dedupd::test
