#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "config/in_effect.hpp"
#include "config/resolve.hpp"
#include "net/listener.hpp"
#include "store/recovery.hpp"

namespace dedupd::cli {
namespace {

void check_files(const config::Options& options) {
  for (const config::ListenerOptions& listener : options.listeners) {
    [[maybe_unused]] const net::Listener reads_its_files(listener);
  }
  for (const engine::FilterOptions& filter : options.filters) {
    if (filter.persistence == store::Persistence::none) continue;
    const std::optional<store::Manifest> manifest =
        store::read_manifest(store::posix_file_system(), filter.folder);
    if (manifest) store::check_key(store::posix_file_system(), filter.folder, *manifest, filter.key);
  }
}

int check_config(const Arguments& arguments) {
  if (arguments.operands.front().empty()) throw UsageError("the name of the file is empty");
  const config::Sections sections = config::gather_settings(arguments.operands.front(), arguments.settings);
  if (config::describes_member(sections)) {
    config::resolve_member(sections);
  } else {
    check_files(config::resolve(sections));
  }
  print(config::show_settings(sections));
  return EX_OK;
}

}  // namespace

Command check_config_command() {
  return {
      "check-config",
      "FILE",
      "Check a config file, and print the settings in effect",
      "Checks a config file, the tokens and certificates that it names, and that its keys are those of the "
      "stored state. Prints the settings in effect. It changes nothing, and is safe while the daemon runs.",
      {},
      settings_named("*"),
      check_config};
}

}  // namespace dedupd::cli
