#include "config/settings.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "config/values.hpp"

namespace dedupd::config {
namespace {

using Text = std::string_view;

// In the order of their enums.
constexpr Text when_full_choices = "grow|forget|refuse|saturate";
constexpr Text persistence_choices = "journal|sync|snapshot|none";
constexpr Text input_choices = "json|text";
constexpr Text emit_choices = "verdicts|json|new|seen|tagged";

bool is_none(Text value) {
  return lower_case(value) == "none" || lower_case(value) == "off";
}

Address listen_address(Text value) {
  Address address = parse_address(value);
  if (address.kind == Address::Kind::file) throw ConfigError("a file cannot be listened on");
  return address;
}

std::optional<Address> destination(Text value) {
  if (is_none(value)) return std::nullopt;
  if (value.find(':') == Text::npos)
    throw ConfigError("a target is HOST:PORT, tls://HOST:PORT, unix:PATH or file:PATH");
  Address address = parse_address(value);
  if (address.http)
    throw ConfigError("events go out as lines, to HOST:PORT, tls://HOST:PORT, unix:PATH or file:PATH");
  return address;
}

std::optional<Address> status_address(Text value) {
  if (is_none(value)) return std::nullopt;
  Address address = listen_address(value);
  if (address.tls) throw ConfigError("metrics are served without TLS");
  address.http = true;
  return address;
}

void add_networks(std::vector<Network>& networks, Text value) {
  for (const Text part : split(value, ", \t")) networks.push_back(parse_network(part));
}

std::string kafka_name(Text value) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
  };
  if (value.size() > 200 || !std::ranges::all_of(value, is_allowed))
    throw ConfigError("expected up to 200 letters, digits, dots, _ and -");
  return std::string(value);
}

void add_property(Properties& properties, Text text) {
  const std::size_t equals = text.find('=');
  if (equals == Text::npos) throw ConfigError("expected NAME=VALUE");
  properties.emplace_back(trim(text.substr(0, equals)), trim(text.substr(equals + 1)));
}

// clang-format off
const std::vector<Setting> table{
  {"key", Scope::filter, "PATHS", "*",
   "Comma-separated field paths that identify an event, or * for the whole event. A ? after a path makes that field optional.",
   [](Target& t, Text v) { t.filter.key.fields = key::parse_key(v); }},
  {"ignore", Scope::filter, "PATHS", "",
   "Paths left out of the whole event. Not together with field paths in key.",
   [](Target& t, Text v) { t.filter.key.ignored = key::parse_ignore(v); }},
  {"capacity", Scope::filter, "COUNT", "10M",
   "Keys expected; per window, if there is one.",
   [](Target& t, Text v) { t.filter.shape.capacity = parse_amount(v, 1, 10'000'000'000'000); }},
  {"error_rate", Scope::filter, "RATE", "1e-9",
   "The ceiling on the chance that a fresh key is called seen, at any load.",
   [](Target& t, Text v) { t.filter.shape.error_rate = parse_rate(v); }},
  {"m", Scope::filter, "BITS", "",
   "With k, instead of capacity and error_rate: a classic array of exactly this many bits, which counts as full at m*ln2/k keys.",
   [](Target& t, Text v) { t.filter.shape.m = parse_amount(v, 1, 1'000'000'000'000'000); }},
  {"k", Scope::filter, "HASHES", "",
   "With m: the number of hash functions.",
   [](Target& t, Text v) { t.filter.shape.k = static_cast<std::uint32_t>(parse_amount(v, 1, 128)); }},
  {"window", Scope::filter, "TIME", "none",
   "A key is seen for at least this long after it was recorded, and forgotten by 1.25 times this. Repeats do not prolong it.",
   [](Target& t, Text v) { t.filter.shape.window = is_none(v) ? Duration::zero() : parse_duration(v); }},
  {"when_full", Scope::filter, when_full_choices, "grow",
   "grow up to max_memory and then refuse; forget the oldest keys; refuse fresh keys with error full; or saturate one array, letting the error rate climb.",
   [](Target& t, Text v) { t.filter.shape.when_full = static_cast<filter::WhenFull>(parse_choice(v, when_full_choices)); }},
  {"persistence", Scope::filter, persistence_choices, "journal",
   "journal: a key is with the kernel before its reply, and on disk within a second. sync: on disk before its reply. snapshot: saved every snapshot_interval and at a stop. none: no state is read or written.",
   [](Target& t, Text v) { t.filter.persistence = static_cast<store::Persistence>(parse_choice(v, persistence_choices)); }},
  {"snapshot_interval", Scope::filter, "TIME", "60s",
   "The time between saves with persistence = snapshot.",
   [](Target& t, Text v) { t.filter.snapshot_interval = parse_duration(v); }},

  {"listen", Scope::listener, "ADDRESS", "127.0.0.1:7460",
   "Where to listen: HOST:PORT, [V6]:PORT, unix:PATH or http://HOST:PORT. May be repeated. In a listener's section it is spelled address. The default applies only if the file has no other listener.",
   [](Target& t, Text v) { t.listener.addresses.push_back(listen_address(v)); }, true},
  {"filter", Scope::listener, "NAME", "default",
   "The filter to use.",
   [](Target& t, Text v) { t.listener.filter = parse_name(v); }},
  {"input", Scope::listener, input_choices, "json",
   "text takes each line, whatever its bytes, as the key.",
   [](Target& t, Text v) { t.listener.input = static_cast<engine::Input>(parse_choice(v, input_choices)); }},
  {"emit", Scope::listener, emit_choices, "",
   "A verdict for each line, as a word or a JSON object; or events: the new and unjudged ones, the seen ones, or all, tagged with \"duplicate\". The default is verdicts; with forward, and for pipe, it is new.",
   [](Target& t, Text v) { t.listener.emit = static_cast<Emit>(parse_choice(v, emit_choices)); }},
  {"forward", Scope::listener, "TARGET", "",
   "Send the emitted events to an address, tls://HOST:PORT or file:PATH, and nothing back to the sender.",
   [](Target& t, Text v) { t.listener.forward = destination(v); }},
  {"seen_to", Scope::listener, "TARGET", "",
   "Keep what emit = new drops: the way back from a wrong key.",
   [](Target& t, Text v) { t.listener.seen_to = destination(v); }},
  {"forward_ca", Scope::listener, "FILE", "",
   "The authority that vouches for tls:// targets. The default is the system's.",
   [](Target& t, Text v) { t.listener.forward_tls.authority = v; }},
  {"forward_cert", Scope::listener, "FILE", "",
   "A client certificate to show to tls:// targets.",
   [](Target& t, Text v) { t.listener.forward_tls.certificate = v; }},
  {"forward_key", Scope::listener, "FILE", "",
   "The private key of forward_cert.",
   [](Target& t, Text v) { t.listener.forward_tls.key = v; }},
  {"read_only", Scope::listener, "BOOL", "false",
   "Every event is a check, so nothing is recorded.",
   [](Target& t, Text v) { t.listener.read_only = parse_switch(v); }},
  {"allow", Scope::listener, "CIDRS", "",
   "The networks that may connect over TCP. A listener beyond loopback needs this, token_file or tls_client_ca.",
   [](Target& t, Text v) { add_networks(t.listener.allow, v); }, true},
  {"token_file", Scope::listener, "FILE", "",
   "Holds a token that clients must send first: as auth TOKEN, or over HTTP as a bearer token.",
   [](Target& t, Text v) { t.listener.token_file = v; }},
  {"tls_cert", Scope::listener, "FILE", "",
   "A certificate chain in PEM. With it, the listener's TCP addresses speak TLS only.",
   [](Target& t, Text v) { t.listener.tls.certificate = v; }},
  {"tls_key", Scope::listener, "FILE", "",
   "The private key of tls_cert.",
   [](Target& t, Text v) { t.listener.tls.key = v; }},
  {"tls_client_ca", Scope::listener, "FILE", "",
   "Clients must show a certificate from this authority.",
   [](Target& t, Text v) { t.listener.tls.authority = v; }},

  {"state_dir", Scope::daemon, "FOLDER", "",
   "Holds a folder of state for each filter. The daemon's default is $STATE_DIRECTORY, else $XDG_STATE_HOME/dedupd, else ~/.local/state/dedupd.",
   [](Target& t, Text v) { t.daemon.state_dir = v; }},
  {"threads", Scope::daemon, "COUNT", "",
   "Workers. The default is the number of CPUs that affinity and the cgroup's quota allow.",
   [](Target& t, Text v) { t.daemon.threads = static_cast<unsigned>(parse_amount(v, 1, 256)); }},
  {"max_memory", Scope::daemon, "SIZE", "",
   "For all filters together. The default is half of the machine's or the cgroup's memory. Buffers and claims share an eighth as much again, and at least 128MiB.",
   [](Target& t, Text v) { t.daemon.max_memory = parse_amount(v, 1, 1ULL << 50U); }},
  {"max_line", Scope::daemon, "SIZE", "16MiB",
   "A longer line cannot be judged.",
   [](Target& t, Text v) { t.daemon.max_line = parse_amount(v, 1, 1U << 30U); }},
  {"max_connections", Scope::daemon, "COUNT", "10000",
   "Further clients are refused; those of a listener that forwards wait.",
   [](Target& t, Text v) { t.daemon.max_connections = parse_amount(v, 1, 1'000'000); }},
  {"transaction_timeout", Scope::daemon, "TIME", "60s",
   "The longest time from begin to commit, and the longest that an HTTP post waits for delivery.",
   [](Target& t, Text v) { t.daemon.transaction_timeout = parse_duration(v); }},
  {"stop_timeout", Scope::daemon, "TIME", "30s",
   "How long a stop waits for delivery. Events still undelivered then are kept for the next start.",
   [](Target& t, Text v) { t.daemon.stop_timeout = parse_duration(v); }},
  {"http", Scope::daemon, "ADDRESS", "off",
   "Where to serve /metrics and /healthz.",
   [](Target& t, Text v) { t.daemon.http = status_address(v); }},
  {"http_allow", Scope::daemon, "CIDRS", "",
   "The networks that may read those. Needed if http is beyond loopback.",
   [](Target& t, Text v) { add_networks(t.daemon.http_allow, v); }, true},

  {"brokers", Scope::kafka, "HOSTS", "",
   "Kafka's brokers, as HOST:PORT with commas between.",
   [](Target& t, Text v) { t.kafka.brokers = v; }},
  {"group", Scope::kafka, "GROUP", "",
   "The consumer group, after which the internal topics are named.",
   [](Target& t, Text v) { t.kafka.group = kafka_name(v); }},
  {"from", Scope::kafka, "TOPIC", "",
   "The topic to read. A new group starts at its beginning.",
   [](Target& t, Text v) { t.kafka.from = kafka_name(v); }},
  {"to", Scope::kafka, "TOPIC", "",
   "The topic to write. It must exist.",
   [](Target& t, Text v) { t.kafka.to = kafka_name(v); }},
  {"partitioned_by_key", Scope::kafka, "BOOL", "false",
   "The producers send all repeats of an event to one partition, so events need no routing.",
   [](Target& t, Text v) { t.kafka.partitioned_by_key = parse_switch(v); }},
  {"rdkafka", Scope::kafka, "NAME=VALUE", "",
   "A property of librdkafka, as for TLS or SASL. May be repeated, and flags add to the file's. In a file, write rdkafka.NAME = VALUE.",
   [](Target& t, Text v) { add_property(t.kafka.properties, v); }, true},
};
// clang-format on

}  // namespace

std::string Setting::flag() const {
  std::string flag(name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::span<const Setting> all_settings() {
  return table;
}

bool is_for_member(const Setting& setting) {
  return setting.scope != Scope::listener || setting.name == "input";
}

const Setting* find_setting(std::string_view name) {
  const auto found = std::ranges::find(table, name, &Setting::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace dedupd::config
