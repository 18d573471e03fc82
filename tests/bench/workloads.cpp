#include "workloads.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <random>
#include <stdexcept>

namespace dedupd::bench {
namespace {

constexpr std::uint64_t group = 1000;

std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 31U)) * 0x9E3779B97F4A7C15U;
  return x ^ (x >> 29U);
}

std::string uuid_for(std::uint64_t id) {
  const std::uint64_t a = mix(id);
  const std::uint64_t b = mix(a + 1);
  return fmt::format(FMT_COMPILE("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}"), a >> 32U, (a >> 16U) & 0xFFFFU,
                     a & 0xFFFFU, b >> 48U, b & 0xFFFFFFFFFFFFU);
}

/// An access log of 250 bytes on average, whose fields vary in length as real ones do.
std::string log_event(const std::string& key, std::uint64_t r) {
  constexpr std::array levels{"info", "info", "warn", "error"};
  constexpr std::array services{"checkout", "auth", "search-api", "inventory"};
  constexpr std::array messages{"request completed", "upstream timed out, retrying", "cache miss", "ok"};
  return fmt::format(
      FMT_COMPILE(
          R"({{"ts":"2026-03-{:02}T{:02}:{:02}:{:02}.{:03}Z","level":"{}","service":"{}","host":"web-{}","id":"{}",)"
          R"("http":{{"method":"GET","path":"/v1/orders/{}","status":{}}},"ms":{}.{},"region":"eu-north-1","msg":"{}"}})"),
      1 + r % 28, r % 24, r % 60, r % 59, r % 997, levels[(r >> 8U) % 4], services[(r >> 12U) % 4],
      (r >> 16U) % 200, key, (r >> 20U) % 1000000, r % 7 == 0 ? 503 : 200, (r >> 40U) % 900, r % 10,
      messages[(r >> 50U) % 4]);
}

template <class Item>
std::string repeated(unsigned count, std::uint64_t r, Item item) {
  std::string items;
  for (unsigned i = 0; i < count; ++i) items += (i == 0 ? "" : ",") + item(r = mix(r + 1));
  return items;
}

std::string event_for(const std::string& shape, std::uint64_t id) {
  std::string key = uuid_for(id);
  const std::uint64_t r = mix(id + 7);
  const auto with_id = [&](const std::string& rest) { return R"({"id":")" + key + "\"," + rest + "}"; };
  if (shape == "bare") return key;
  if (shape == "tiny") return fmt::format(R"({{"id":{}}})", 1'000'000'000'000 + id % 1'000'000'000'000);
  if (shape == "small" || shape == "transactions" || shape == "switching") return R"({"id":")" + key + "\"}";
  if (shape == "add" || shape == "check") return shape + " " + key;
  if (shape == "log") return log_event(key, r);
  if (shape == "nested") {
    return with_id(
        R"("a":[)" +
        repeated(6, r,
                 [](auto n) { return fmt::format(R"({{"b":{{"c":[{{"d":{}}},[true,null]]}}}})", n % 100); }) +
        "]");
  }
  if (shape == "numbers") {
    return with_id(
        R"("v":[)" +
        repeated(24, r, [](auto n) { return fmt::format("{}.{}", n % 10000, (n >> 20U) % 1000); }) + "]");
  }
  if (shape == "escapes") {
    return with_id(R"("s":")" +
                   repeated(9, r, [](auto n) { return fmt::format(R"(\"caf\u00e9\"\n\t{})", n % 10000); }) +
                   "\"");
  }
  if (shape == "4k" || shape == "1m") {
    return with_id(R"("all":[)" +
                   repeated(shape == "4k" ? 16 : 4100, r, [&](auto n) { return log_event(key, n); }) + "]");
  }
  if (shape == "redis-madd") return "$36\r\n" + key + "\r";
  if (shape == "redis-add") return "*3\r\n$6\r\nBF.ADD\r\n$1\r\nf\r\n$36\r\n" + key + "\r";
  if (shape == "redis-set") return "*4\r\n$3\r\nSET\r\n$36\r\n" + key + "\r\n$1\r\n1\r\n$2\r\nNX\r";
  throw std::invalid_argument("no shape " + shape);
}

/// What goes before the i-th of `count` events.
std::string prefix_for(const std::string& shape, std::uint64_t i, std::uint64_t count) {
  if (i % group != 0) return "";
  if (shape == "redis-madd")
    return fmt::format("*{}\r\n$7\r\nBF.MADD\r\n$1\r\nf\r\n", std::min(group, count - i) + 2);
  if (shape == "transactions") return i == 0 ? "begin\n" : "commit\nbegin\n";
  return shape == "switching" ? fmt::format("use f{}\n", i / group % 100) : "";
}

}  // namespace

std::uint64_t write_workload(const Workload& workload, const std::string& path) {
  std::mt19937_64 random(workload.seed);
  std::ofstream out(path, std::ios::binary);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  std::uint64_t distinct = 0;
  for (std::uint64_t i = 0; i < workload.count; ++i) {
    const bool repeats = distinct > 0 && random() % 100 < workload.repeats_percent;
    const std::uint64_t id = (workload.seed << 32U) + (repeats ? random() % distinct : distinct++);
    out << prefix_for(workload.shape, i, workload.count) << event_for(workload.shape, id) << '\n';
  }
  if (workload.shape == "transactions") out << "commit\n";
  return distinct;
}

}  // namespace dedupd::bench
