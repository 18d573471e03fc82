#include <filesystem>
#include <fstream>

#include "base/descriptor.hpp"
#include "config/in_effect.hpp"
#include "config/machine.hpp"
#include "config/resolve.hpp"
#include "config/values.hpp"
#include "support/catch.hpp"

namespace dedupd::test {
namespace {

using namespace config;
using namespace std::chrono_literals;

Options options_of(const std::string& text) {
  return resolve(parse_config("state_dir = /s\n" + text, "f.conf"));
}

std::string shown(const std::string& text) {
  return show_settings(parse_config(text, "f.conf"));
}

}  // namespace

TEST_CASE("The defaults are the safe ones", "[config]") {
  const Options options = options_of("");
  const engine::FilterOptions& filter = options.filters.at(0);
  CHECK((filter.shape ==
         filter::Shape{.capacity = 10'000'000, .error_rate = 1e-9, .when_full = filter::WhenFull::grow}));
  CHECK(filter.persistence == store::Persistence::journal);
  CHECK(filter.folder == "/s/default");
  CHECK(options.listeners.at(0).addresses.at(0).text() == "127.0.0.1:7460");
  CHECK(options.daemon.max_line == 16U << 20U);
}

TEST_CASE("Sections add filters and listeners, and inherit nothing", "[config]") {
  const Options options = options_of(
      "key = id\ncapacity = 5\n[filter.orders]\nkey = tenant, order.id\nwindow = 24h\n"
      "[listener.in]\naddress = [::1]:7470\nfilter = orders\nforward = file:/out\n");
  REQUIRE(options.filters.size() == 2);
  CHECK(options.filters[1].shape.capacity == 10'000'000);
  CHECK(options.filters[1].shape.window == 24h);
  CHECK(options.filters[1].key.text() == "order.id, tenant");
  REQUIRE(options.listeners.size() == 1);
  CHECK(options.listeners[0].emit == Emit::fresh);
}

TEST_CASE("A file as people save it means what the clean one means", "[config]") {
  const std::string clean =
      shown("key = id\nerror_rate = 1e-6\nwhen_full = refuse\nstate_dir = /a#b\n[filter.x]\nm = 10\nk = 3\n");
  CHECK(has(clean, "state_dir = /a#b\n"));
  CHECK(shown(clean) == clean);
  CHECK(shown("\xEF\xBB\xBF; note\r\n\r\n  KEY='id'  \r\nError-Rate\t=\t\"1e-6\" # why\r\nwhen_full = refuse "
              "; so\r\n"
              "state_dir = \"/a#b\"\r\n[ Filter \"X\" ]  # more\r\nk=3\rm=10") == clean);
}

TEST_CASE("The settings in effect are quoted so that they read back", "[config]") {
  const std::string line = GENERATE("state_dir = /a#b\n", "state_dir = /it's;here\n", "state_dir = '/a #b'\n",
                                    "state_dir = \"/it's #1\"\n", "key = '\"a,b\"'\n");
  CHECK(has(shown(line), line));
}

TEST_CASE("The example file is valid, with each of its suggestions too", "[config]") {
  std::string text = read_small_file(DEDUPD_SOURCE_DIR "/config/dedupd.conf", 1U << 20U) + "\n";
  CHECK(resolve(parse_config(text + "state_dir = /s", "")).filters.size() == 1);
  for (std::size_t at = text.find("\n#"); at != std::string::npos; at = text.find("\n#", at + 1)) {
    if (text[at + 2] != ' ' && text[at + 2] != '\n') text.erase(at + 1, 1);
  }
  CHECK(resolve(parse_config("max_memory = 4GiB\n" + text, "")).filters.size() == 3);
}

TEST_CASE("A flag beats the file", "[config]") {
  const std::string path = DEDUPD_SOURCE_DIR "/config/dedupd.conf";
  const Target target =
      resolve_section(gather_settings(path, {{find_setting("listen"), "unix:/x", "--listen"}}).front());
  REQUIRE(target.listener.addresses.size() == 1);
  CHECK(target.listener.addresses[0].text() == "unix:/x");
}

TEST_CASE("A wrong setting is named, with its place and what is allowed", "[config]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"error_rate = 0", "f.conf:2: error_rate = '0': expected a rate from 1e-24"},
      {"error_rate = 1", "error_rate = '1'"},
      {"error_rate = -1", "error_rate = '-1'"},
      {"error_rate = nan", "error_rate = 'nan'"},
      {"error_rate = 0,001", "error_rate = '0,001'"},
      {"m = 0\nk = 3", "m = '0': expected a whole number from 1"},
      {"m = 10\nk = 0", "k = '0'"},
      {"m = 10", "m and k go together"},
      {"m = 10\nk = 3\ncapacity = 5", "set one pair"},
      {"capacity = 1.5", "capacity = '1.5'"},
      {"capacity =", "the value is missing"},
      {"capacity = 10G\nmax_memory = 1GiB", "for its capacity and error_rate, but max_memory is 1 GiB"},
      {"window = 60", "with its unit"},
      {"window = 1M", "minutes or months"},
      {"listen = unix:~/a", "~ is not expanded"},
      {"when_full = stop", "one of: grow, forget, refuse, saturate"},
      {"window = 1h\nwhen_full = saturate", "does not go with a window"},
      {"capacty = 5", "f.conf:2: there is no setting 'capacty'; did you mean 'capacity'?"},
      {"key: id", "expected NAME = VALUE"},
      {"key = a\nkey = b", "f.conf:3: key is set twice"},
      {"key = \"a, b\"", "leave them out to list paths"},
      {"key = a\nignore = b", "does not go with field paths"},
      {"[filter.a]\nthreads = 1", "threads belongs above the first section"},
      {"[filter.../x]", "a name has"},
      {"[filter.a]\n[filter.A]", "appears twice"},
      {"[main]", "a section is [filter.NAME] or [listener.NAME]"},
      {"[listener.a]", "needs an address"},
      {"filter = defualt", "did you mean 'default'?"},
      {"listen = 7460", "an address is HOST:PORT"},
      {"listen = 0.0.0.0:1", "beyond loopback"},
      {"listen = [::]:1", "beyond loopback"},
      {"http = 0.0.0.0:1", "needs http_allow"},
      {"listen = tls://127.0.0.1:1", "needs tls_cert"},
      {"listen = unix:/a\nlisten = unix:/a", "listened on twice"},
      {"forward = unix:/a", "forward needs key or ignore spelled out"},
      {"key = id\nforward = 127.0.0.1:7460", "to itself"},
      {"key = id\nforward = unix:/a\nemit = json", "emit must be"},
      {"key = a, b\ninput = text", "several fields"},
      {"seen_to = file:/a", "seen_to keeps"},
      {"allow = 10.0.0.0/33", "such as 10.0.0.0/8"},
      {std::string("k\0e\0y\0", 6), "UTF-16"}};
  for (const auto& [text, part] : cases) {
    const std::string message = failure_of([&, &lines = text] { options_of(lines); });
    CAPTURE(text, message);
    CHECK(has(message, part));
  }
}

TEST_CASE("A Kafka member's settings are checked, and its properties are never shown", "[config]") {
  const std::string base = "state_dir = /s\nbrokers = a:1\ngroup = g\nfrom = in\n";
  const auto complaint = [&](const std::string& more) {
    return failure_of([&] { resolve_member(parse_config(base + more, "f.conf")); });
  };
  const std::string text = base + "to = out\nkey = id\nrdkafka.sasl.password = \"s3#cret=\"\n";
  CHECK(
      (resolve_member(parse_config(text, "")).kafka.properties == Properties{{"sasl.password", "s3#cret="}}));
  CHECK(has(shown(text), "sasl.password=..."));
  CHECK_FALSE(has(shown(text), "cret"));
  CHECK_FALSE(has(complaint("rdkafka = s3cret"), "s3cret"));
  CHECK(has(complaint("key = id"), "needs to"));
  CHECK(has(complaint("to = in\nkey = id"), "different topics"));
  CHECK(has(complaint("to = out"), "key or ignore spelled out"));
  CHECK(has(complaint("forward = unix:/a"), "f.conf:5: dedupd kafka has no use for forward"));
  CHECK(has(failure_of([] { options_of("brokers = a:1"); }), "dedupd kafka"));
}

TEST_CASE("Numbers and times may be typed in the usual ways", "[config]") {
  for (const char* text : {"10M", "1e7", "10000000", "10_000_000", "10 m", "0.01G", "10MB"})
    CHECK(parse_amount(text, 1, UINT32_MAX) == 10'000'000);
  CHECK(parse_amount("4GiB", 1, UINT64_MAX / 2) == 4ULL << 30U);
  for (const char* text : {"5400s", "90m", "1.5h", "1h30m", "1 hour 30 min", "90 Minutes"})
    CHECK(parse_duration(text) == 90min);
  CHECK(parse_rate("0.1%") == 0.001);
  CHECK((parse_switch("Yes") && !parse_switch("off")));
}

TEST_CASE("A network holds just its addresses", "[config]") {
  const auto holds = [](const char* network, const char* address) {
    return parse_network(network).contains(parse_network(address).address);
  };
  CHECK(holds("192.0.2.128/25", "192.0.2.255"));
  CHECK(holds("192.0.2.128/25", "::ffff:192.0.2.128"));
  CHECK_FALSE(holds("192.0.2.128/25", "192.0.2.127"));
  CHECK_FALSE(holds("0.0.0.0/0", "2001:db8::1"));
  CHECK(holds("2001:db8::/32", "2001:db8::1"));
}

TEST_CASE("The tightest cgroup limit on the way to the root counts", "[config]") {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("dedupd-cgroup-" + std::to_string(::getpid()));
  const auto put = [&](const char* path, const char* text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  put("proc/self/cgroup", "0::/a/b\n");
  put("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/a/b/memory.max", "1000\n");
  put("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  put("sys/fs/cgroup/a/memory.max", "max\n");
  CHECK((read_cgroup_limits(root).cpus == 1.5 && read_cgroup_limits(root).memory == 1000));
  put("proc/self/cgroup", "3:cpu,cpuacct:/c\n2:memory:/c\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/memory/c/memory.limit_in_bytes", "2000\n");
  CHECK((read_cgroup_limits(root).cpus == 0.5 && read_cgroup_limits(root).memory == 2000));
  std::filesystem::remove_all(root);
}

}  // namespace dedupd::test
