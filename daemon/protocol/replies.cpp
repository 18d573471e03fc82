#include "protocol/replies.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cstring>

#include "base/text.hpp"

namespace dedupd::protocol {
namespace {

using engine::Event;
using engine::Op;
using engine::Verdict;

constexpr std::array<std::string_view, 3> verdict_names{"new", "seen", "held"};

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A line that was checked in two spellings has the stronger verdict of the two.
Verdict verdict_of_line(std::span<const Event> events, std::size_t i) {
  const bool has_second = i + 1 < events.size() && events[i + 1].op == Op::check_again;
  if (!has_second || events[i].verdict == Verdict::seen || events[i + 1].is(Verdict::fresh))
    return events[i].verdict;
  return events[i + 1].verdict;
}

char* write_word(char* at, Verdict verdict) {
  // One fixed-size copy and no branch: verdicts are as good as random.
  constexpr std::array<char, 24> lines{"new\n\0\0\0\0seen\n\0\0\0held\n\0\0"};
  std::memcpy(at, &lines[8 * static_cast<std::size_t>(verdict)], 8);
  return at + 4 + static_cast<int>(verdict != Verdict::fresh);
}

void write_verdicts(Emit emit, std::span<const Event> events, std::uint64_t first_line, std::string& out) {
  std::array<char, 4096> block;  // NOLINT(*-member-init): only what was written is read.
  char* at = block.data();
  const auto flush = [&] {
    out.append(block.data(), at);
    at = block.data();
  };
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Event& event = events[i];
    if (event.op == Op::check_again) continue;
    if (event.fault != Fault::none) [[unlikely]] {
      flush();
      write_error(emit, first_line + event.line, describe(event.fault).code, describe(event.fault).sentence,
                  out);
    } else if (emit == Emit::verdicts) {
      at = write_word(at, verdict_of_line(events, i));
    } else {
      at = fmt::format_to(at, FMT_COMPILE("{{\"line\":{},\"verdict\":\"{}\"}}\n"), first_line + event.line,
                          verdict_names[static_cast<std::size_t>(verdict_of_line(events, i))]);
    }
    if (block.data() + block.size() - at < 64) flush();
  }
  flush();
}

/// Copies the lines that are seen, or all the others. Neighbours go in one copy.
void copy_events(bool wants_seen, std::string_view text, std::span<const Event> events, std::string& out) {
  std::size_t start = 0;
  std::size_t end = 0;
  for (const Event& event : events) {
    if (event.is(Verdict::seen) != wants_seen) continue;
    if (event.offset != end) {
      out.append(text, start, end - start);
      start = event.offset;
    }
    end = event.offset + event.length + 1;
  }
  out.append(text, start, end - start);
}

/// The tag goes last, where it wins over a "duplicate" of the event's own in most readers.
void tag_events(std::string_view text, std::span<const Event> events, std::string& out) {
  for (const Event& event : events) {
    std::string_view line = text.substr(event.offset, event.length + 1);
    if (event.fault == Fault::none && trim(line).starts_with('{')) {
      const std::string_view members = line.substr(0, line.rfind('}'));
      out += members;
      if (!trim(members).ends_with('{')) out += ',';
      out += event.verdict == Verdict::seen ? "\"duplicate\":true" : "\"duplicate\":false";
      line.remove_prefix(members.size());
    }
    out += line;
  }
}

}  // namespace

void emit_events(Emit emit, std::string_view text, std::span<const Event> events, std::uint64_t first_line,
                 std::string& out) {
  if (!emits_events(emit)) return write_verdicts(emit, events, first_line, out);
  if (events.empty()) return;
  if (out.empty()) out.reserve(events.back().offset + events.back().length + 1 - events.front().offset);
  if (emit == Emit::tagged) return tag_events(text, events, out);
  copy_events(emit == Emit::seen, text, events, out);
}

void write_reply(Emit emit, std::uint64_t line, std::string_view reply, std::string& out) {
  const bool as_it_is = emit == Emit::verdicts || reply.starts_with('{') || reply.starts_with('[');
  out += as_it_is ? std::string(reply) : fmt::format(R"({{"line":{},"reply":{}}})", line, json_string(reply));
  out += '\n';
}

void write_error(Emit emit, std::uint64_t line, ErrorCode code, std::string_view sentence, std::string& out) {
  if (emit == Emit::json) {
    out += fmt::format(R"({{"line":{},"verdict":"error","code":"{}","message":{}}})", line, name_of(code),
                       json_string(sentence));
  } else {
    out.append("error ").append(name_of(code)).append(": ").append(sentence);
  }
  out += '\n';
}

bool read_verdict(std::string_view reply, Event& event) {
  for (std::size_t i = 0; i < verdict_names.size(); ++i) {
    if (reply != verdict_names[i]) continue;
    event.verdict = static_cast<Verdict>(i);
    return true;
  }
  // The sentence picks among the faults of one code, but another release may word it differently.
  bool is_known = false;
  for (auto i = static_cast<unsigned>(Fault::last); i > 0 && reply.starts_with("error "); --i) {
    const FaultText text = describe(static_cast<Fault>(i));
    if (!reply.substr(6).starts_with(name_of(text.code))) continue;
    event.fault = static_cast<Fault>(i);
    is_known = true;
    if (reply.ends_with(text.sentence)) break;
  }
  return is_known;
}

}  // namespace dedupd::protocol
