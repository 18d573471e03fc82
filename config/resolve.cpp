#include "config/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "config/machine.hpp"
#include "filter/policy.hpp"

namespace dedupd::config {
namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw ConfigError(message);
}

/// Puts where the section stands before any complaint of `check`.
template <class Check>
void check_in(const Section& section, Check check) {
  try {
    check();
  } catch (const ConfigError& error) {
    throw ConfigError((section.origin.empty() ? "" : section.origin + ": ") + error.what());
  }
}

/// The default of a setting in a section that does not give it; empty for none.
std::string default_in(const Section& section, const Setting& setting) {
  const std::string_view name = setting.name;
  if (name == "state_dir") return default_state_dir();
  if (name == "threads") return std::to_string(usable_cpus());
  if (name == "max_memory") return std::to_string(std::max<std::uint64_t>(usable_memory() >> 21U, 1)) + "MiB";
  if (name == "emit") return section.has("forward") ? "new" : "verdicts";
  if (name == "listen" && section.scope) return "";
  if ((name == "capacity" || name == "error_rate") && section.has("m")) return "";
  return std::string(setting.default_value);
}

/// What is given, and the defaults for the rest, in the order of the table.
std::vector<Assignment> in_effect(const Section& section) {
  std::vector<Assignment> all;
  for (const Setting& setting : all_settings()) {
    if (!section.covers(setting.scope)) continue;
    std::ranges::copy_if(section.assignments, std::back_inserter(all),
                         [&](const Assignment& given) { return given.setting == &setting; });
    if (section.has(setting.name)) continue;
    if (std::string value = default_in(section, setting); !value.empty())
      all.push_back({&setting, value, "default"});
  }
  return all;
}

std::string shown_value(const Assignment& given) {
  const std::size_t equals = given.value.find('=');
  if (!given.setting->is_secret()) return given.value;
  return equals == std::string::npos ? "..." : given.value.substr(0, equals) + "=...";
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

void check_access(ListenerOptions& listener) {
  const TlsFiles& tls = listener.tls;
  require(tls.certificate.empty() == tls.key.empty(), "tls_cert and tls_key go together");
  require(tls.authority.empty() || !tls.certificate.empty(), "tls_client_ca needs tls_cert and tls_key");
  require(listener.forward_tls.certificate.empty() == listener.forward_tls.key.empty(),
          "forward_cert and forward_key go together");
  const auto is_tls = [](const std::optional<Address>& address) { return address && address->tls; };
  require(listener.forward_tls == TlsFiles{} || is_tls(listener.forward) || is_tls(listener.seen_to),
          "forward_ca and forward_cert need a target written as tls://HOST:PORT");
  for (Address& address : listener.addresses) {
    require(!address.tls || !tls.certificate.empty(), address.text() + " needs tls_cert and tls_key");
    address.tls = address.kind == Address::Kind::tcp && !tls.certificate.empty();
    require(address.is_local() || listener.is_guarded(),
            address.text() +
                " is beyond loopback, and whoever can add a key can suppress an event; guard the "
                "listener with allow, token_file or tls_client_ca");
  }
  require(tls.certificate.empty() || std::ranges::any_of(listener.addresses, &Address::tls),
          "tls_cert needs a TCP address");
}

void check_listener(ListenerOptions& listener, const Sections& sections, const Options& options) {
  require(!listener.addresses.empty(), "the listener " + listener.name + " needs an address");
  std::vector<std::string_view> names;
  for (const engine::FilterOptions& filter : options.filters) names.push_back(filter.name);
  const auto filter = std::ranges::find(options.filters, listener.filter, &engine::FilterOptions::name);
  require(filter != options.filters.end(), "filter: there is no filter " + in_quotes(listener.filter) +
                                               "; did you mean " +
                                               in_quotes(nearest(listener.filter, names)) + "?");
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

/// The top section listens if it says anything about a listener, or if no other section does.
bool top_listens(const Sections& sections) {
  const auto is_for_listener = [](const Assignment& given) {
    return given.setting->scope == Scope::listener;
  };
  return std::ranges::any_of(sections.front().assignments, is_for_listener) ||
         std::ranges::none_of(sections,
                              [](const Section& section) { return section.scope == Scope::listener; });
}

}  // namespace

Target resolve_section(const Section& section) {
  Target target;
  for (const Assignment& given : in_effect(section)) {
    try {
      require(!given.value.empty(), "the value is missing");
      // No shell expands it in a file or after =, and a folder named ~ is a trap.
      require(!given.value.starts_with("~/") && given.value.find(":~/") == std::string::npos,
              "~ is not expanded here; write the full path");
      given.setting->apply(target, given.value);
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format("{}: {} = {}: {}", given.origin, given.setting->name,
                                    in_quotes(shown_value(given)), error.what()));
    }
  }
  target.filter.name = section.name;
  target.listener.name = section.scope ? section.name : top_listener;
  check_in(section, [&] { check_filter(section, target.filter); });
  return target;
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

Options resolve(const Sections& sections) {
  Options options;
  std::vector<const Section*> listener_sections;
  for (const Section& section : sections) {
    Target target = resolve_section(section);
    if (!section.scope) options.daemon = target.daemon;
    target.filter.folder = options.daemon.state_dir + "/" + section.name;
    if (section.covers(Scope::filter)) options.filters.push_back(target.filter);
    if (section.scope ? section.scope != Scope::listener : !top_listens(sections)) continue;
    options.listeners.push_back(target.listener);
    listener_sections.push_back(&section);
  }
  for (std::size_t i = 0; i < options.listeners.size(); ++i) {
    check_in(*listener_sections[i], [&] { check_listener(options.listeners[i], sections, options); });
  }
  options.listens_by_default = top_listens(sections) && !sections.front().has("listen");
  check_in(sections.front(), [&] {
    const DaemonOptions& daemon = options.daemon;
    const auto keeps_state = [](const auto& filter) {
      return filter.persistence != store::Persistence::none;
    };
    const auto forwards = [](const ListenerOptions& listener) {
      return listener.forward || listener.seen_to;
    };
    require(!describes_member(sections), "brokers, group, from, to and the like are for: dedupd kafka");
    check_daemon(daemon, std::ranges::any_of(options.filters, keeps_state) ||
                             std::ranges::any_of(options.listeners, forwards));
    check_addresses(options);
    check_memory(options.filters, daemon.max_memory);
  });
  return options;
}

bool describes_member(const Sections& sections) {
  return std::ranges::any_of(sections.front().assignments,
                             [](const Assignment& given) { return given.setting->scope == Scope::kafka; });
}

MemberOptions resolve_member(const Sections& sections) {
  const Section& top = sections.front();
  const Target target = resolve_section(top);
  check_in(sections.back(), [&] {
    require(sections.size() == 1, "dedupd kafka has one filter and no listener, so it takes no section");
  });
  for (const Assignment& given : top.assignments) {
    require(is_for_member(*given.setting),
            fmt::format("{}: dedupd kafka has no use for {}", given.origin, given.setting->name));
  }
  check_in(top, [&] {
    for (const char* name : {"brokers", "group", "from", "to"})
      require(top.has(name), fmt::format("dedupd kafka needs {}", name));
    require(target.kafka.from != target.kafka.to, "from and to must be different topics");
    require(top.has("key") || top.has("ignore") || target.listener.input == engine::Input::text,
            "dedupd kafka needs key or ignore spelled out, since identical events are not always repeats; "
            "key = * means the whole event");
    check_emit(target.listener, target.filter);
    check_daemon(target.daemon, target.filter.persistence != store::Persistence::none);
  });
  return {target.daemon, target.filter, target.listener.input, target.kafka};
}

std::string show_settings(const Sections& sections) {
  const bool is_member = describes_member(sections);
  std::string text;
  for (const Section& section : sections) {
    if (section.scope)
      text +=
          fmt::format("\n[{}.{}]\n", section.scope == Scope::filter ? "filter" : "listener", section.name);
    for (const Assignment& given : in_effect(section)) {
      const Setting& setting = *given.setting;
      if (!section.scope && setting.scope == Scope::listener && !top_listens(sections)) continue;
      if (is_member ? !is_for_member(setting) : setting.scope == Scope::kafka) continue;
      const bool needs_quotes = given.value.find_first_of("#;") != std::string::npos;
      text += fmt::format("{0} = {2}{1}{2}\n",
                          section.scope && setting.name == "listen" ? "address" : setting.name,
                          printable(shown_value(given)), needs_quotes ? "'" : "");
    }
  }
  return text;
}

}  // namespace dedupd::config
