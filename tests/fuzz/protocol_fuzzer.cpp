// The first byte picks the listener's settings, and the second where the rest is cut.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "config/values.hpp"
#include "fuzz/fuzz.hpp"
#include "support/peer.hpp"

namespace dedupd::fuzz {
namespace {

using config::Emit;
using Lines = std::vector<std::string_view>;

constexpr std::size_t max_line = 200;

struct Outcome {
  std::string emitted;
  std::string dropped;
  bool has_quit = false;
};

Outcome converse(const protocol::Dialect& dialect, std::string_view bytes, std::size_t step) {
  test::Daemon daemon(max_line, {.shape = {.m = 100'000, .k = 16}}, 1);
  test::Peer peer(daemon, dialect);
  std::string emitted;
  for (std::size_t at = 0; at < bytes.size(); at += step) emitted += peer.send(bytes.substr(at, step));
  emitted += peer.end();
  return {emitted, peer.session.output().dropped, peer.need == protocol::Session::Need::nothing};
}

/// Those that must be answered or passed on. How a line near or over `max_line` starts or whether it is
/// blank cannot always be known in time, so those are left out.
Lines short_lines(std::string_view text) {
  Lines lines = config::split(text, "\n");
  std::erase_if(lines, [](std::string_view line) { return line.size() > max_line; });
  for (std::string_view& line : lines) {
    while (line != without_byte_order_mark(line)) line = without_byte_order_mark(line);
  }
  std::erase_if(lines,
                [](std::string_view line) { return trim(line).empty() || line.size() > max_line - 9; });
  return lines;
}

/// Without the bits of `explain`, which depend on the secret.
Lines comparable(std::string_view replies) {
  Lines lines = config::split(replies, "\n");
  for (std::string_view& line : lines) line = line.substr(0, line.rfind(R"(,"bits":[)"));
  return lines;
}

void check_replies(const protocol::Dialect& dialect, std::string_view bytes, const Outcome& outcome) {
  const Lines replies = config::split(outcome.emitted, "\n");
  expect(outcome.has_quit || replies.size() >= short_lines(bytes).size(), "each line gets a reply");
  const bool has_guide = outcome.emitted.find("Send one JSON event") != std::string::npos;
  expect(has_guide || replies.size() <= config::split(bytes, "\n").size(), "no line gets two replies");
  for (const std::string_view reply : replies) {
    if (reply.starts_with(R"({"key":)")) continue;  // JSON as it came, which the reference may not hold.
    expect(dialect.emit == Emit::json ? nlohmann::json::accept(reply) : printable(reply) == reply,
           "a reply is JSON, or else printable");
  }
}

void check_events(std::string_view bytes, const Outcome& outcome) {
  const Lines sent = short_lines(bytes);
  const Lines emitted = short_lines(outcome.emitted);
  const Lines dropped = short_lines(outcome.dropped);
  auto next = sent.begin();
  for (const std::string_view line : emitted) {
    next = std::find(next, sent.end(), line);
    expect(next++ != sent.end(), "events are passed on as they came, in order");
  }
  std::multiset<std::string_view> both(emitted.begin(), emitted.end());
  both.insert(dropped.begin(), dropped.end());
  expect(both == std::multiset(sent.begin(), sent.end()), "each event is passed on or kept as dropped");
}

}  // namespace

void try_input(std::string_view input) {
  if (input.size() < 2) return;
  const unsigned choice = static_cast<unsigned char>(input[0]);
  const std::size_t step = 1U + static_cast<unsigned char>(input[1]) % 64U;
  const std::string_view bytes = input.substr(2);
  protocol::Dialect dialect = test::emitting(static_cast<Emit>(choice % 5));
  dialect.is_administrator = true;
  if (choice / 5 % 4 == 3 && dialect.emit != Emit::tagged) {
    dialect.input = engine::Input::text;
    dialect.has_commands = false;
  }
  const Outcome whole = converse(dialect, bytes, bytes.size());
  const Outcome cut = converse(dialect, bytes, step);
  if (emits_events(dialect.emit)) {
    expect(short_lines(whole.emitted) == short_lines(cut.emitted), "events do not depend on the cuts");
    if (dialect.emit == Emit::fresh) check_events(bytes, cut);
  } else {
    expect(comparable(whole.emitted) == comparable(cut.emitted), "replies do not depend on the cuts");
    check_replies(dialect, bytes, cut);
  }
}

}  // namespace dedupd::fuzz
