#include <filesystem>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "config/resolve.hpp"
#include "config/values.hpp"
#include "store/file_system.hpp"

namespace dedupd::cli {
namespace {

int reset(const Arguments& arguments) {
  const std::string name = config::parse_name(arguments.operands.front());
  const config::Sections sections = config::gather_settings(arguments.value("config"), arguments.settings);
  const std::string state_dir = config::resolve_section(sections.front()).daemon.state_dir;
  const std::string folder = state_dir + "/" + name;
  if (state_dir.empty() || !std::filesystem::is_directory(folder)) {
    throw Failure(EX_NOINPUT,
                  "there is no state in " + printable(folder) + "; point to it with --config or --state-dir");
  }
  store::FileSystem& files = store::posix_file_system();
  const auto lock = files.lock_folder(folder);
  std::string aside;
  for (int number = 1; aside.empty() || std::filesystem::exists(aside); ++number)
    aside = folder + ".old-" + std::to_string(number);
  files.rename(folder, aside);
  files.sync_folder(state_dir);
  print("moved " + printable(folder) + " to " + printable(aside) +
        "; delete that when you no longer need it\n");
  return EX_OK;
}

}  // namespace

Command reset_command() {
  return {"reset",
          "NAME",
          "Move a filter's state aside",
          "Moves a filter's state aside, so that it starts empty and may have another key. The daemon must "
          "be stopped. Nothing is deleted.",
          {{"config", "FILE", "Take state_dir from this file."}},
          settings_named("state_dir"),
          reset};
}

}  // namespace dedupd::cli
