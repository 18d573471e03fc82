#include <spdlog/spdlog.h>

#include <filesystem>

#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/connecting.hpp"
#include "config/checks.hpp"
#include "config/resolve.hpp"
#include "config/values.hpp"
#include "pipe/input.hpp"
#include "pipe/run.hpp"

namespace dedupd::cli {
namespace {

void check_flags(const Arguments& arguments, const config::Section& given) {
  if (pipe::is_packed(arguments.value("output")))
    throw UsageError(
        "--output writes plain lines, so its name must not end in .gz; pack the file afterwards");
  if (arguments.has("connect")) {
    for (const config::Setting* setting :
         settings_named("capacity error_rate m k window when_full persistence snapshot_interval state_dir")) {
      if (given.has(setting->name))
        throw UsageError(spelled(*setting) +
                         " does not go with --connect, where the daemon's settings apply");
    }
    return;
  }
  for (const Option& option : with_client_flags({})) {
    if (arguments.has(option.name)) throw UsageError("--" + std::string(option.name) + " needs --connect");
  }
  if (arguments.has("filter") && !given.has("state_dir"))
    throw UsageError("--filter needs --state-dir or --connect");
}

void choose_state(const Arguments& arguments, const config::Section& given, config::Target& settings) {
  engine::FilterOptions& filter = settings.filter;
  if (arguments.has("filter")) filter.name = config::parse_name(arguments.value("filter"));
  filter.folder = settings.daemon.state_dir + "/" + filter.name;
  if (!given.has("state_dir") && given.has("persistence") && filter.persistence != store::Persistence::none) {
    throw UsageError("--persistence needs --state-dir");
  }
  const bool has_nothing_to_read =
      given.has("state_dir") && arguments.has("dry-run") && !std::filesystem::exists(filter.folder);
  if (has_nothing_to_read)
    spdlog::warn("there is no state in {}, so no key is known", printable(filter.folder));
  if (!given.has("state_dir") || has_nothing_to_read) filter.persistence = store::Persistence::none;
}

int run_pipe(const Arguments& arguments) {
  const config::Section given = config::gather_settings("", arguments.settings).front();
  check_flags(arguments, given);
  pipe::Options options{.files = arguments.operands,
                        .output = arguments.value("output") == "-" ? "" : arguments.value("output"),
                        .settings = config::resolve_section(given),
                        .has_key = given.has("key") || given.has("ignore"),
                        .has_size = given.has("capacity") || given.has("m"),
                        .dry_run = arguments.has("dry-run")};
  config::ListenerOptions& listener = options.settings.listener;
  if (!given.has("emit")) listener.emit = config::Emit::fresh;
  if (listener.seen_to && listener.seen_to->kind != config::Address::Kind::file)
    throw UsageError("for pipe, --seen-to takes file:PATH");
  config::check_emit(listener, options.settings.filter);
  if (listener.input == engine::Input::text && options.has_key && !given.has("state_dir") &&
      !arguments.has("connect")) {
    throw UsageError("--input text takes the whole line as the key, so --key and --ignore would do nothing");
  }
  choose_state(arguments, given, options.settings);
  if (arguments.has("connect")) options.connect = client_options(arguments, arguments.value("connect"));
  pipe::run(std::move(options));
  return EX_OK;
}

}  // namespace

Command pipe_command() {
  return {"pipe",
          "[FILE...]",
          "Copy files or stdin to stdout, without repeats",
          "Copies files or stdin to stdout in order, without the repeats. Lines that cannot be judged pass, "
          "and are reported on stderr. A name that ends in .gz is unpacked. Keys last for the run, unless "
          "--state-dir or --connect is given; if the input is all regular files, they are then remembered "
          "only once the whole run has succeeded.",
          with_client_flags(
              {{"output", "FILE", "Write this file, whole or not at all. One that exists is never replaced."},
               {"dry-run", "", "Remember nothing."},
               {"connect", "ADDRESS", "Ask a daemon, and ride out its restarts."},
               {"filter", "NAME", "The daemon's filter, or the folder in --state-dir."}}),
          settings_named("key ignore capacity error_rate m k window when_full persistence snapshot_interval "
                         "input emit seen_to state_dir threads max_memory max_line"),
          run_pipe};
}

}  // namespace dedupd::cli
