#include "cli/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace dedupd::cli {
namespace {

using Row = std::vector<std::string>;

std::string align(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:<{}}", row[i], widths[i] + 2);
    text += row.back() + "\n";
  }
  return text;
}

std::string readable(const std::string& name, const Json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (!value.is_number()) return printable(value.dump());
  const double number = value;
  if (name.ends_with("bytes")) return format_bytes(value);
  if (name == "window_seconds" && number == 0) return "none";
  if (name.ends_with("seconds")) return format_duration(Duration(static_cast<std::int64_t>(number * 1e9)));
  if (name == "fill") return fmt::format("{:.1f}%", 100 * number);
  return value.is_number_float() ? fmt::format("{:.3g}", number) : value.dump();
}

}  // namespace

std::string object_table(const Json& object) {
  std::vector<Row> rows;
  for (const auto& [name, value] : object.items()) {
    std::string label = printable(name.substr(0, name.rfind("_seconds")));
    std::ranges::replace(label, '_', ' ');
    rows.push_back({label, readable(name, value)});
  }
  return rows.empty() ? "" : align(rows);
}

std::string filters_table(const std::vector<Json>& now, const std::vector<Json>& before, Duration interval) {
  const bool has_rates = interval > Duration::zero();
  std::vector<Row> rows{{"FILTER", "KEYS", "CAPACITY", "FILL", "MEMORY", "EST RATE"}};
  for (const std::string name : {"NEW", "SEEN", "ERRORS"}) rows[0].push_back(name + (has_rates ? "/S" : ""));
  rows[0].emplace_back("STATUS");
  for (const Json& stats : now) {
    const auto cell = [&](const char* name) { return readable(name, stats.at(name)); };
    const auto earlier =
        std::ranges::find_if(before, [&](const Json& other) { return other.at("name") == stats.at("name"); });
    const auto traffic = [&](const char* name) -> std::string {
      const double count = stats.at(name);
      if (!has_rates) return format_count(count);
      return earlier == before.end()
                 ? "-"
                 : format_count((count - earlier->at(name).get<double>()) / in_seconds(interval));
    };
    rows.push_back({cell("name"), format_count(stats.at("keys")), format_count(stats.at("capacity")),
                    cell("fill"), cell("bytes"), cell("estimated_error_rate"), traffic("new"),
                    traffic("seen"), traffic("errors"), cell("status")});
  }
  return align(rows);
}

}  // namespace dedupd::cli
