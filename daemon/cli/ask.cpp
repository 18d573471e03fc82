#include <fmt/format.h>
#include <fmt/ranges.h>

#include <thread>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/connecting.hpp"
#include "cli/tables.hpp"
#include "cli/terminal.hpp"
#include "protocol/words.hpp"

namespace dedupd::cli {
namespace {

using namespace std::chrono_literals;

std::string default_address(const std::string& word) {
  const bool administers = word == "save" || word == "clear" || word == "reload";
  return std::string(administers ? "unix:/run/dedupd/dedupd.sock"
                                 : config::find_setting("listen")->default_value);
}

void throw_if_error(const std::string& reply) {
  if (reply.empty()) throw net::Disconnected("the daemon closed the connection");
  if (!reply.starts_with("error ")) return;
  const std::string code = reply.substr(6, reply.find(':') - 6);
  const int exit_code = code == "command"                     ? EX_USAGE
                        : code == "denied"                    ? EX_NOPERM
                        : code == "storage" || code == "full" ? EX_IOERR
                                                              : EX_DATAERR;
  throw Failure(exit_code, printable(reply));
}

Json ask_json(net::Client& client, const std::string& command) {
  const std::string reply = client.ask(command);
  throw_if_error(reply);
  return Json::parse(reply);
}

/// Of one filter, or of all for an empty name.
std::vector<Json> gather_stats(net::Client& client, const std::string& name) {
  std::vector<Json> all;
  for (const std::string each : name.empty() ? ask_json(client, "filters") : Json::array({name}))
    all.push_back(ask_json(client, "stats " + each));
  return all;
}

[[noreturn]] void watch(net::Client& client, const std::string& name, bool on_terminal) {
  std::vector<Json> before;
  Duration last = system_clock().steady() - 1s;
  for (;; std::this_thread::sleep_for(1s)) {
    std::vector<Json> now = gather_stats(client, name);
    const Duration time = system_clock().steady();
    std::string text = on_terminal ? "\x1B[H\x1B[J" + filters_table(now, before, time - last) : "";
    for (std::size_t i = 0; !on_terminal && i < now.size(); ++i) text += now[i].dump() + "\n";
    print(text);
    before = std::move(now);
    last = time;
  }
}

int send_command(const Arguments& arguments, const std::string& line, const protocol::CommandLine& command) {
  const std::string& word = command.word;
  if (line.find('\n') != std::string::npos || word.empty()) throw UsageError("a command is one line");
  if (word == "auth") throw UsageError("give a token with --token-file");
  if (arguments.has("watch") && word != "stats") throw UsageError("--watch goes with stats");
  const bool on_terminal = ::isatty(STDOUT_FILENO) == 1 && !arguments.has("json");
  net::Client client(client_options(
      arguments, arguments.has("connect") ? arguments.value("connect") : default_address(word)));
  client.connect();
  if (arguments.has("watch"))
    watch(client, command.argument.empty() ? arguments.value("filter") : std::string(command.argument),
          on_terminal);
  if (word == "quit") return EX_OK;
  if (on_terminal && word == "filters") {
    print(filters_table(gather_stats(client, ""), {}, {}));
    return EX_OK;
  }
  const std::string reply = client.ask_last(line);
  throw_if_error(reply);
  print(on_terminal && word == "stats" ? object_table(Json::parse(reply)) : reply + "\n");
  return word == "check" && reply != "seen" ? 1 : EX_OK;
}

int ask(const Arguments& arguments) {
  const std::string line = fmt::format("{}", fmt::join(arguments.operands, " "));
  const protocol::CommandLine command = protocol::split_command(line);
  try {
    return send_command(arguments, line, command);
  } catch (const Failure& failure) {
    throw Failure(command.word == "check" ? 2 : failure.exit_code(), failure.what());
  }
}

}  // namespace

Command ask_command() {
  return {"ask",
          "COMMAND...",
          "Send one command to a daemon",
          "Sends one protocol command to a daemon, such as stats, filters, check X, add X, explain X, save, "
          "clear NAME or reload. Prints tables on a terminal, and JSON in a pipe. Like grep, ask check exits "
          "0 for seen, 1 for new and 2 for trouble.",
          with_client_flags({{"connect", "ADDRESS",
                              "The daemon. The default is 127.0.0.1:7460; for save, clear and reload it is "
                              "unix:/run/dedupd/dedupd.sock."},
                             {"filter", "NAME", "The filter to ask."},
                             {"watch", "", "With stats: show rates and fill every second."},
                             {"json", "", "Print JSON on a terminal too."}}),
          {},
          ask};
}

}  // namespace dedupd::cli
