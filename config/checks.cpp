#include "config/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "filter/policy.hpp"

namespace dedupd::config {
namespace {

void check_access(const ListenerOptions& listener) {
  const TlsFiles& tls = listener.tls;
  require(tls.certificate.empty() == tls.key.empty(), "tls_cert and tls_key go together");
  require(tls.authority.empty() || !tls.certificate.empty(), "tls_client_ca needs tls_cert and tls_key");
  require(listener.forward_tls.certificate.empty() == listener.forward_tls.key.empty(),
          "forward_cert and forward_key go together");
  const auto is_tls = [](const std::optional<Address>& address) { return address && address->tls; };
  require(listener.forward_tls == TlsFiles{} || is_tls(listener.forward) || is_tls(listener.seen_to),
          "forward_ca and forward_cert need a target written as tls://HOST:PORT");
  for (const Address& address : listener.addresses) {
    require(!address.tls || !tls.certificate.empty(), address.text() + " needs tls_cert and tls_key");
    require(address.is_local() || listener.is_guarded(),
            address.text() +
                " is beyond loopback, and whoever can add a key can suppress an event; guard the "
                "listener with allow, token_file or tls_client_ca");
  }
  require(tls.certificate.empty() || std::ranges::any_of(listener.addresses, &Address::tls),
          "tls_cert needs a TCP address");
}

}  // namespace

void require(bool condition, const std::string& message) {
  if (!condition) throw ConfigError(message);
}

void check_daemon(const DaemonOptions& daemon, bool needs_state_dir) {
  require(!daemon.state_dir.empty() || !needs_state_dir,
          "state_dir must be set, since the environment has no HOME");
  require(!daemon.http || daemon.http->is_local() || !daemon.http_allow.empty(),
          "http is beyond loopback, so it needs http_allow");
}

void check_filter(const Section& section, const engine::FilterOptions& filter) {
  require(section.has("m") == section.has("k"),
          "m and k go together; set both, or use capacity and error_rate");
  require(!section.has("m") || (!section.has("capacity") && !section.has("error_rate")),
          "m and k stand instead of capacity and error_rate; set one pair");
  require(filter.key.fields.empty() || filter.key.ignored.empty(),
          "ignore leaves fields out of the whole event, so it does not go with field paths in key");
  require(filter.shape.when_full != filter::WhenFull::saturate || !filter.shape.has_window(),
          "when_full = saturate keeps one array for ever, so it does not go with a window");
}

void check_listener(const ListenerOptions& listener, const Sections& sections, const Options& options) {
  require(!listener.addresses.empty(), "the listener " + listener.name + " needs an address");
  std::vector<std::string_view> names;
  for (const engine::FilterOptions& filter : options.filters) names.push_back(filter.name);
  const auto filter = std::ranges::find(options.filters, listener.filter, &engine::FilterOptions::name);
  require(filter != options.filters.end(),
          "filter: there is no filter " + in_quotes(listener.filter) + did_you_mean(listener.filter, names));
  check_emit(listener, *filter);
  check_access(listener);
  if (!listener.forward) return;
  require(emits_events(listener.emit), "forward sends events, so emit must be new, seen or tagged");
  const Section& described = *std::ranges::find_if(sections, [&](const Section& section) {
    return section.covers(Scope::filter) && section.name == listener.filter;
  });
  require(described.has("key") || described.has("ignore"),
          "forward needs key or ignore spelled out in the filter " + listener.filter +
              ", since identical log lines are not always repeats; key = * means the whole event");
}

void check_addresses(const Options& options) {
  std::set<std::string> taken;
  const auto place_of = [](const Address& address) {
    return Address{address.kind, address.host, address.port}.text();
  };
  const auto take = [&](const Address& address) {
    const bool is_any_port = address.kind == Address::Kind::tcp && address.port == 0;
    require(is_any_port || taken.insert(place_of(address)).second,
            place_of(address) + " is listened on twice");
  };
  if (options.daemon.http) take(*options.daemon.http);
  for (const ListenerOptions& listener : options.listeners) std::ranges::for_each(listener.addresses, take);
  for (const ListenerOptions& listener : options.listeners) {
    for (const auto& target : {listener.forward, listener.seen_to}) {
      const auto is_target = [&](const Address& own) { return target && place_of(own) == place_of(*target); };
      require(std::ranges::none_of(listener.addresses, is_target),
              "the listener " + listener.name + " would send events to itself");
    }
  }
}

void check_emit(const ListenerOptions& listener, const engine::FilterOptions& filter) {
  require(!listener.seen_to || listener.emit == Emit::fresh,
          "seen_to keeps what emit = new drops, so it needs that");
  if (listener.input != engine::Input::text) return;
  require(listener.emit != Emit::tagged,
          "emit = tagged adds a JSON field, so it does not go with input = text");
  require(filter.key.fields.size() <= 1, "input = text gives one value, but the key has several fields");
}

void check_memory(const std::vector<engine::FilterOptions>& filters, std::uint64_t max_memory) {
  std::uint64_t total = 0;
  for (const engine::FilterOptions& filter : filters) {
    const std::uint64_t bytes = filter::footprint(filter.shape).bytes;
    total += bytes;
    require(total <= max_memory,
            fmt::format("the filter {} needs {} for its {}{}, but max_memory is {}", filter.name,
                        format_bytes(bytes), filter.shape.m > 0 ? "m" : "capacity and error_rate",
                        total > bytes ? ", which makes " + format_bytes(total) + " with the others" : "",
                        format_bytes(max_memory)));
  }
}

}  // namespace dedupd::config
