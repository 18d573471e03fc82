#include "key/key_reader.hpp"
#include "support/catch.hpp"

namespace dedupd::test {
namespace {

using namespace key;

class Keys {
 public:
  explicit Keys(std::string_view key = "*", std::string_view ignore = "")
      : scheme_({parse_key(key), ignore.empty() ? std::vector<Path>() : parse_ignore(ignore)},
                Secret::random()) {}

  [[nodiscard]] Fault fault(std::string_view event) const {
    Fingerprint key;
    return KeyReader(scheme_).read_event(event, key);
  }

  [[nodiscard]] bool same(std::string_view a, std::string_view b) const {
    return of(&KeyReader::read_event, a) == of(&KeyReader::read_event, b);
  }

  [[nodiscard]] Fingerprint of(Fault (KeyReader::*read)(std::string_view, Fingerprint&),
                               std::string_view text) const {
    Fingerprint key;
    KeyReader reader(scheme_);
    CAPTURE(std::string(text.substr(0, 200)));
    REQUIRE((reader.*read)(text, key) == Fault::none);
    return key;
  }

  [[nodiscard]] std::string shown(std::string_view argument) const {
    std::string key;
    REQUIRE(KeyReader(scheme_).show_argument(argument, key) == Fault::none);
    return key;
  }

 private:
  KeyScheme scheme_;
};

/// Spellings in one group are one key, and groups differ.
void check_groups(const Keys& keys, const std::vector<std::vector<std::string>>& groups) {
  for (const auto& group : groups) {
    for (const auto& other : groups) {
      for (const std::string& spelling : group) {
        CAPTURE(spelling, other.front());
        CHECK(keys.same(spelling, other.front()) == (&group == &other));
      }
    }
  }
}

}  // namespace

TEST_CASE("Numbers compare by exact decimal value", "[key]") {
  check_groups(Keys(), {{"100", "1e2", "100.0", "1E+2", "0.1e3", "10000e-2", "1e0000000000000000000000002"},
                        {"-100", "-1e2"},
                        {"0", "-0", "0.000", "0e99999999999999999999999", "-0.0e-7"},
                        {"1", "1.0", "10e-1"},
                        {"10"},
                        {"0.1", "1e-1"},
                        {"0.10000000000000001"},
                        {"9007199254740992"},
                        {"9007199254740993"},
                        {"18446744073709551616"},
                        {"18446744073709551617", "1.8446744073709551617e19"},
                        {"1e999"},
                        {"1e1000000000000000000", "10e999999999999999999", "0.1e1000000000000000001"},
                        {"1e999999999999999999", "0.1e1000000000000000000"},
                        {"1e-1000000000000000000", "0.1e-999999999999999999", "10e-1000000000000000001"},
                        {"1e100000000000000000000000", "100e99999999999999999999998"},
                        {"1e18446744073709551618"}});
}

TEST_CASE("Types, nesting and array order all count", "[key]") {
  check_groups(Keys(), {{"1"},
                        {R"("1")"},
                        {"[1]"},
                        {"[[1]]"},
                        {"[1,1]"},
                        {"[1,2]"},
                        {"[2,1]"},
                        {"[[1],2]"},
                        {"[]", "[ ]"},
                        {"[[]]"},
                        {"{}", "{ }"},
                        {"[{}]"},
                        {R"("")"},
                        {"null"},
                        {R"("null")"},
                        {"true"},
                        {"false"},
                        {R"(["a",1])"},
                        {R"({"a":1})", R"({ "\u0061" : 1.0 })"},
                        {R"({"1":"a"})"},
                        {R"({"a":"1"})"},
                        {R"({"a":1,"b":2})", R"({"b":2,"a":1})"},
                        {R"({"a":2,"b":1})"},
                        {R"({"a":{"b":2}})"},
                        {R"({"a.b":2})"}});
}

TEST_CASE("Strings compare by code point", "[key]") {
  check_groups(Keys(), {{"\"\xC3\xA9/\"", R"("\u00e9\/")", R"("\u00E9\u002f")"},
                        {"\"e\xCC\x81/\""},
                        {"\"\xF0\x9F\x98\x80\"", R"("\ud83d\ude00")"},
                        {R"("\ud83d")", R"("\uD83D")"},
                        {R"("\ud83e")"},
                        {R"("\ude00\ud83d")"},
                        {R"("\ud83d\n")", R"("\ud83d\u000a")"},
                        {R"("\ufffd")"},
                        {R"("\u0000")"},
                        {R"("\\u0000")"},
                        {R"("\b\f\n\r\t\"\\")", R"("\u0008\u000c\u000a\u000d\u0009\u0022\u005c")"}});
}

TEST_CASE("All values of a repeated name count", "[key]") {
  const Keys keys(GENERATE("*", "a"));
  check_groups(keys, {{R"({"a":1})"},
                      {R"({"a":2})"},
                      {R"({"a":1,"a":2})", R"({"a":2,"a":1})"},
                      {R"({"a":1,"a":1})"},
                      {R"({"a":2,"a":2})"},
                      {R"({"a":[1,2]})"}});
}

TEST_CASE("Fields keep their places, in whatever order they are listed", "[key]") {
  check_groups(Keys("b, a"), {{R"({"a":1,"b":9})", R"({"b":9,"c":0,"a":1})"},
                              {R"({"a":9,"b":1})"},
                              {R"({"a":"xy","b":"z"})"},
                              {R"({"a":"x","b":"yz"})"}});
  check_groups(
      Keys("a?, b?"),
      {{R"({"a":1})", R"({"a":1,"b":null})", R"({"a":1,"b":""})"}, {R"({"b":1})"}, {R"({"a":1,"b":1})"}});
  CHECK(KeySpec{parse_key("b?,  a . x")}.key_text() == KeySpec{parse_key("a.x, \"b\"?")}.key_text());
}

TEST_CASE("A path matches dots as nesting or inside names, unless it is quoted", "[key]") {
  check_groups(Keys("a.b.c"), {{R"({"a":{"b":{"c":1}}})", R"({"a.b":{"c":1}})", R"({"a":{"b.c":1}})",
                                R"({"a.b.c":1,"c":2})"},
                               {R"({"x":{"a.b.c":1},"a.b.c":2})"}});
  const Keys exact(R"("a.b".c)");
  CHECK(exact.fault(R"({"a.b":{"c":1}})") == Fault::none);
  CHECK(exact.fault(R"({"a":{"b":{"c":1}}})") == Fault::key_absent);
  CHECK(exact.fault(R"({"a.b.c":1})") == Fault::key_absent);
  check_groups(Keys("items.1.sku"), {{R"({"items":[{"sku":1},{"sku":2}]})", R"({"items":{"1":{"sku":2}}})"},
                                     {R"({"items":[{"sku":2},{"sku":1}]})"}});
  CHECK(Keys("a, a.b").shown(R"({"a":{"c":2,"b":1}})") == R"({"a":{"b":1,"c":2},"a.b":1})");
}

TEST_CASE("Ignored paths drop out, and the rest stays in place", "[key]") {
  check_groups(Keys("*", "received, agent.name, list.0"),
               {{R"({"m":1,"received":1,"agent":{"name":"a","zone":1}})",
                 R"({"m":1,"agent":{"zone":1},"agent.name":2})"},
                {R"({"m":1,"agent":{"zone":2}})"},
                {R"({"m":{"received":1}})"},
                {R"({"m":{"received":2}})"},
                {R"({"list":[1,2]})", R"({"list":[3,2]})"},
                {R"({"list":[2]})"}});
}

TEST_CASE("An event without its key cannot be judged", "[key]") {
  const Keys keys("id, ts?");
  CHECK(keys.fault(R"({"ts":1,"x":{"id":1}})") == Fault::key_absent);
  CHECK(keys.fault(R"([1])") == Fault::key_absent);
  CHECK(keys.fault(R"({"id":null})") == Fault::key_empty);
  CHECK(keys.fault(R"({"id":""})") == Fault::key_empty);
  CHECK(keys.fault(R"({"id":1,"id":null})") == Fault::key_empty);
  CHECK(keys.fault(R"({"id":0})") == Fault::none);
  CHECK(keys.fault(R"({"id":false})") == Fault::none);
  CHECK(Keys("a?, b?").fault(R"({"a":null})") == Fault::key_absent);
}

TEST_CASE("The whole line is checked, whatever the key", "[key]") {
  const Keys keys(GENERATE("*", "id"));
  const std::vector<std::pair<std::string, Fault>> endings{{R"("hel)", Fault::unclosed_string},
                                                           {R"({"y":1})", Fault::cut_off},
                                                           {R"(1}{"id":8})", Fault::trailing_text},
                                                           {"01}", Fault::bad_number},
                                                           {"1.}", Fault::bad_number},
                                                           {"-}", Fault::bad_number},
                                                           {"1e}", Fault::bad_number},
                                                           {"1x}", Fault::bad_number},
                                                           {"tru}", Fault::expected_value},
                                                           {"NaN}", Fault::expected_value},
                                                           {"[1,]}", Fault::expected_value},
                                                           {"1,}", Fault::expected_name},
                                                           {"1 2}", Fault::expected_comma},
                                                           {"[1}}", Fault::expected_comma},
                                                           {R"({"a" 1}})", Fault::expected_colon},
                                                           {R"("\x"})", Fault::bad_escape},
                                                           {R"("\u12g4"})", Fault::bad_escape},
                                                           {"\"\t\"}", Fault::control_character},
                                                           {"\"\xC0\xAF\"}", Fault::bad_utf8},
                                                           {"\"\xED\xA0\x80\"}", Fault::bad_utf8}};
  for (const auto& [ending, fault] : endings) {
    CAPTURE(ending);
    CHECK(keys.fault(R"({"id":7,"x":)" + ending) == fault);
  }
  CHECK(keys.fault("{") == Fault::pretty_printed);
  CHECK(keys.fault(std::string("\xFF\xFE{\0}\0", 6)) == Fault::utf16);
}

TEST_CASE("Nesting is allowed to 1024 levels", "[key]") {
  const Keys keys(GENERATE("*", "0"));
  const auto nested = [](std::size_t levels) { return std::string(levels, '[') + std::string(levels, ']'); };
  CHECK(keys.fault(nested(1024)) == Fault::none);
  CHECK(keys.fault(nested(1025)) == Fault::too_deep);
  CHECK(keys.fault(nested(1'000'000)) == Fault::too_deep);
}

TEST_CASE("A text line, a JSON string and a single key field are one key", "[key]") {
  const Keys keys("id");
  const Fingerprint text = keys.of(&KeyReader::read_text, "a \"b\"");
  CHECK(text == keys.of(&KeyReader::read_event, R"({"id":"a \"b\""})"));
  CHECK(text == keys.of(&KeyReader::read_argument, R"("a \"b\"")"));
  CHECK(text == keys.of(&KeyReader::read_argument, "a \"b\""));
  CHECK(keys.of(&KeyReader::read_argument, "1e2") == keys.of(&KeyReader::read_event, R"({"id":100})"));
  CHECK(keys.of(&KeyReader::read_argument, "\"a") == keys.of(&KeyReader::read_text, "\"a"));
  CHECK_FALSE(keys.of(&KeyReader::read_text, "100") == keys.of(&KeyReader::read_argument, "100"));
  CHECK_FALSE(text == Keys("id").of(&KeyReader::read_text, "a \"b\""));  // Another secret.
}

TEST_CASE("A path that makes no sense is refused", "[key]") {
  for (const char* text : {"", "a..b", "a,,b", "a b", "a[0]", "a.*", "*, a", "\"a", "a, a", "a?b"}) {
    CAPTURE(text);
    CHECK_FALSE(failure_of([&] { parse_key(text); }).empty());
  }
}

}  // namespace dedupd::test
