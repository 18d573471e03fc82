#include "base/text.hpp"

#include "base/budget.hpp"
#include "support/catch.hpp"

namespace dedupd::test {

TEST_CASE("Someone else's text cannot break a line or steer a terminal", "[base]") {
  CHECK(printable("a\nb\x1B[0m\x7F") == R"(a\x0ab\x1b[0m\x7f)");
  CHECK(printable("caf\xC3\xA9 \xF0\x9F\x99\x82") == "caf\xC3\xA9 \xF0\x9F\x99\x82");
  CHECK(printable("\xFF\xC2\x9B\xED\xA0\x80\xE2\x82") == R"(\xff\xc2\x9b\xed\xa0\x80\xe2\x82)");
  CHECK(in_quotes(std::string(500, 'x')) == "'" + std::string(100, 'x') + "...'");
}

TEST_CASE("Sizes and times are shown in a fitting unit", "[base]") {
  CHECK(format_bytes(1023) == "0.999 KiB");
  CHECK(format_bytes(60'300'000) == "57.5 MiB");
  CHECK(format_count(1e7) == "10M");
  CHECK(format_duration(std::chrono::hours(24)) == "24h");
}

TEST_CASE("A lease cannot grow past its budget, and gives all back", "[base]") {
  Budget budget(100);
  {
    Lease first(budget);
    Lease second(budget);
    CHECK(first.try_resize(70));
    CHECK_FALSE(second.try_resize(31));
    CHECK(budget.available() == 30);
    second.resize(50);
    CHECK(budget.available() == 0);
    CHECK(first.try_resize(60));
  }
  CHECK(budget.used() == 0);
}

}  // namespace dedupd::test
