#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "config/resolve.hpp"

#ifdef DEDUPD_WITH_KAFKA
#include "kafka/service.hpp"
#endif

namespace dedupd::cli {
namespace {

int run_kafka(const Arguments& arguments) {
  [[maybe_unused]] const config::MemberOptions options =
      config::resolve_member(config::gather_settings(arguments.value("config"), arguments.settings));
#ifdef DEDUPD_WITH_KAFKA
  log_as_daemon();
  kafka::serve(options);
  return EX_OK;
#else
  throw Failure(EX_UNAVAILABLE, "this dedupd was built without librdkafka");
#endif
}

}  // namespace

Command kafka_command() {
  Command command{"kafka",
                  "",
                  "Copy a Kafka topic without repeats, as one member of a group",
                  "Copies one Kafka topic to another without the repeats, exactly once for readers with "
                  "read_committed. Start as many members with the same settings as you like, at any time. "
                  "capacity is for the whole topic, and state_dir holds only a cache.",
                  {{"config", "FILE", "Read settings from this INI file. A flag beats the file."}},
                  {},
                  run_kafka};
  for (const config::Setting& setting : config::all_settings()) {
    if (config::is_for_member(setting)) command.settings.push_back(&setting);
  }
  return command;
}

}  // namespace dedupd::cli
