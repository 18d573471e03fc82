#include "protocol/reports.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace dedupd::protocol {

using Json = nlohmann::ordered_json;

std::string stats_report(engine::Filter& filter) {
  const engine::Stats stats = filter.stats();
  const key::KeySpec& key = filter.options().key;
  return Json{{"name", stats.name},
              {"key", key.key_text()},
              {"ignore", key.ignore_text()},
              {"layout", name_of(stats.layout)},
              {"m", stats.m},
              {"k", stats.k},
              {"keys", stats.keys},
              {"capacity", stats.capacity},
              {"bytes", stats.bytes},
              {"fill", stats.fill},
              {"error_rate", stats.error_rate},
              {"estimated_error_rate", stats.estimated_error_rate},
              {"generations", stats.generations},
              {"window_seconds", in_seconds(stats.window)},
              {"oldest_key_seconds", in_seconds(stats.oldest_key)},
              {"new", stats.counts.fresh},
              {"seen", stats.counts.seen},
              {"held", stats.counts.held},
              {"checks", stats.counts.checks},
              {"errors", stats.counts.all_errors()},
              {"claims", stats.claims},
              {"journal_bytes", stats.storage.journal_bytes},
              {"status", stats.status()}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string filters_report(const engine::FilterSet& filters) {
  Json names = Json::array();
  for (const auto& filter : filters.all()) names.push_back(filter->options().name);
  return names.dump();
}

Fault explain_report(engine::Filter& filter, std::string_view argument, std::string& report) {
  Fingerprint fingerprint;
  std::string key;
  engine::Explanation explanation;
  Fault fault = key::KeyReader(filter.scheme()).read_argument(argument, fingerprint);
  if (fault == Fault::none) fault = key::KeyReader(filter.scheme()).show_argument(argument, key);
  if (fault == Fault::none) fault = filter.explain(fingerprint, explanation);
  // The key is JSON already, with numbers and surrogates that nlohmann/json could not hold.
  report = fmt::format(R"({{"key":{},"verdict":"{}","bits":{}}})", key, explanation.seen ? "seen" : "new",
                       Json(explanation.bits).dump());
  return fault;
}

}  // namespace dedupd::protocol
