#include "pipe/remote_filter.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <thread>
#include <utility>

#include "base/backoff.hpp"
#include "base/text.hpp"
#include "protocol/replies.hpp"
#include "protocol/words.hpp"

namespace dedupd::pipe {
namespace {

using namespace std::chrono_literals;

// Long enough for a restart that loads a large state.
constexpr Duration longest_outage = 5min;

std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(line.size() + 1);
  return line;
}

}  // namespace

RemoteFilter::RemoteFilter(net::ClientOptions options, engine::Input input)
    : client_(std::move(options)), input_(input) {
  client_.connect();
  const std::string reply = client_.ask("stats");
  const nlohmann::json stats = nlohmann::json::parse(reply, nullptr, false);
  if (!stats.is_object()) throw ConfigError("the daemon says: " + printable(reply));
  key_.fields = key::parse_key(stats.at("key").get<std::string>());
  if (const std::string ignore = stats.at("ignore"); !ignore.empty())
    key_.ignored = key::parse_ignore(ignore);
  error_rate_ = stats.at("error_rate");
  window_ = std::chrono::duration_cast<Duration>(
      std::chrono::duration<double>(stats.at("window_seconds").get<double>()));
}

void RemoteFilter::encode(std::string_view line, std::string& out) const {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (input_ == engine::Input::text) return protocol::write_text_event(line, out);
  out.append(line).push_back('\n');  // It is valid JSON, so it cannot be taken for a command.
}

std::string_view RemoteFilter::exchange(std::string_view lines, std::size_t count) {
  const std::string_view replies = client_.exchange(lines, count);
  // A daemon that is stopping refuses the line that it had read half of.
  if (replies.ends_with(std::string(describe(Fault::unfinished).sentence) + "\n"))
    throw net::Disconnected("the daemon is stopping");
  return replies;
}

void RemoteFilter::reconnect(const net::Disconnected& cause) {
  spdlog::warn("{}; trying again for up to {}", cause.what(), format_duration(longest_outage));
  in_transaction_ = false;
  const Duration end = system_clock().steady() + longest_outage;
  for (Backoff delay(20ms, 1s);;) {
    std::this_thread::sleep_for(delay.next());
    try {
      return client_.connect();
    } catch (const net::Disconnected&) {
      if (system_clock().steady() > end) throw;
    }
  }
}

bool RemoteFilter::claim(const engine::Batch& batch, std::span<engine::Event* const> events) {
  if (events.empty()) return true;
  const bool begins = !std::exchange(in_transaction_, true);
  request_ = begins ? "begin\n" : "";
  for (const engine::Event* event : events) encode(batch.line_of(*event), request_);
  std::string_view replies;
  try {
    replies = exchange(request_, events.size() + (begins ? 1 : 0));
  } catch (const net::Disconnected& cause) {
    reconnect(cause);
    return false;
  }
  if (const std::string_view reply = begins ? take_line(replies) : "ok"; reply != "ok")
    throw IoError("the daemon says: " + printable(reply));
  for (engine::Event* event : events) {
    event->fault = Fault::none;
    const std::string_view reply = take_line(replies);
    if (!protocol::read_verdict(reply, *event))
      throw IoError("the daemon's reply is not understood: " + in_quotes(reply));
  }
  // If even a new transaction cannot last one batch, asking again would not help.
  if (begins || events.back()->fault != Fault::transaction_expired) return true;
  rollback();
  return false;
}

bool RemoteFilter::end_transaction(const std::string& command) {
  if (!std::exchange(in_transaction_, false)) return true;
  try {
    if (client_.ask(command) == "ok") return true;
    client_.ask("rollback");
  } catch (const net::Disconnected& cause) {
    reconnect(cause);
  }
  return false;
}

bool RemoteFilter::add(std::string_view lines) {
  for (;;) {
    try {
      const auto count = static_cast<std::size_t>(std::ranges::count(lines, '\n'));
      return exchange(lines, count).find("error") == std::string_view::npos;
    } catch (const net::Disconnected& cause) {
      reconnect(cause);
    }
  }
}

}  // namespace dedupd::pipe
