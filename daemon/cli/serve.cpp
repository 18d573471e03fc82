#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "config/resolve.hpp"
#include "net/server.hpp"

namespace dedupd::cli {
namespace {

int serve(const Arguments& arguments) {
  log_as_daemon();
  const auto read_options = [&] {
    return config::resolve(config::gather_settings(arguments.value("config"), arguments.settings));
  };
  net::Server(read_options, system_clock(), store::posix_file_system()).run();
  return EX_OK;
}

}  // namespace

Command serve_command() {
  return {
      "serve",
      "",
      "Run the daemon",
      "Runs the daemon in the foreground. With no flags it listens on 127.0.0.1:7460 with one filter, named "
      "default. SIGHUP reloads the settings; SIGTERM and SIGINT finish what was read, save and exit.",
      {{"config", "FILE", "Read settings from this INI file. A flag beats the file."}},
      settings_named("*"),
      serve};
}

}  // namespace dedupd::cli
