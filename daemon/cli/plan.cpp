#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/tables.hpp"
#include "cli/terminal.hpp"
#include "config/resolve.hpp"
#include "filter/policy.hpp"
#include "filter/sizing.hpp"

namespace dedupd::cli {
namespace {

int plan(const Arguments& arguments) {
  const engine::FilterOptions options =
      config::resolve_section(config::gather_settings("", arguments.settings).front()).filter;
  const filter::Shape& shape = options.shape;
  const filter::Footprint footprint = filter::footprint(shape);
  const auto keys = static_cast<double>(filter::expected_keys(shape));
  const Json plan{{"layout", name_of(shape.layout())},
                  {"capacity", filter::expected_keys(shape)},
                  {"window_seconds", in_seconds(shape.window)},
                  {"error_rate", filter::asked_ceiling(shape)},
                  {"error_rate_at_capacity", footprint.error_rate},
                  {"m", footprint.bits},
                  {"k", footprint.newest.geometry.hashes},
                  {"generations", footprint.generations},
                  {"bits_per_key", static_cast<double>(footprint.bits) / keys},
                  {"textbook_bits_per_key", filter::textbook_bits_per_key(filter::asked_ceiling(shape))},
                  {"bytes", footprint.bytes},
                  {"peak_disk_bytes", store::peak_disk_bytes(options.persistence, footprint.bytes)},
                  {"expected_wrong_drops", footprint.mean_error_rate * keys}};
  print(arguments.has("json") ? plan.dump() + "\n" : object_table(plan));
  return EX_OK;
}

}  // namespace

Command plan_command() {
  return {"plan",
          "",
          "Work out a filter's size",
          "Prints what a filter would take: its bits (m), hashes (k), memory and peak disk, and the number "
          "of events that are expected to be dropped wrongly while it fills to capacity, or in each window.",
          {{"json", "", "Print JSON."}},
          settings_named("capacity error_rate m k window when_full persistence"),
          plan};
}

}  // namespace dedupd::cli
