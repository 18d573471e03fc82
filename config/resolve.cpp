#include "config/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "config/checks.hpp"
#include "config/in_effect.hpp"

namespace dedupd::config {
namespace {

/// Puts where the section stands before any complaint of `check`.
template <class Check>
void check_in(const Section& section, Check check) {
  try {
    check();
  } catch (const ConfigError& error) {
    throw ConfigError((section.origin.empty() ? "" : section.origin + ": ") + error.what());
  }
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
                                    in_quotes(given.shown_value()), error.what()));
    }
  }
  for (Address& address : target.listener.addresses) {
    if (address.kind == Address::Kind::tcp && !target.listener.tls.certificate.empty()) address.tls = true;
  }
  target.filter.name = section.name;
  target.listener.name = section.scope ? section.name : top_listener;
  check_in(section, [&] { check_filter(section, target.filter); });
  return target;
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

}  // namespace dedupd::config
