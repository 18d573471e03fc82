#include "engine/batch.hpp"

#include <cstring>

#include "base/text.hpp"
#include "key/grammar.hpp"

namespace dedupd::engine {
namespace {

// The text and its tokens stay in the first-level cache between simdjson's pass and ours.
constexpr std::size_t slice_bytes = 16U << 10U;
// Below this, waking a worker costs more than it saves.
constexpr std::size_t smallest_part_bytes = 24U << 10U;

void read_line(std::string_view line, const Reading& reading, key::KeyReader& keys,
               std::vector<Event>& events) {
  Event& event = events.back();
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() > reading.max_line) {
    event.fault = Fault::too_long;
  } else if (reading.input == Input::text) {
    event.fault = keys.read_text(line, event.key);
  } else if (line = trim(line);
             reading.words != nullptr && is_letter(line.front()) && !key::is_literal(line)) {
    reading.words(line, keys, events);
  } else {
    event.fault = keys.read_event(line, event.key);
  }
}

/// Appends the events of `part`, which lies in `text`, and returns its number of lines.
std::uint32_t parse_part(std::string_view text, std::string_view part, const Reading& reading,
                         std::vector<Event>& events) {
  std::uint32_t lines = 0;
  while (!part.empty()) {
    std::string_view slice = leading_lines(part, slice_bytes);
    part.remove_prefix(slice.size());
    key::KeyReader keys(*reading.scheme, slice);
    for (; !slice.empty(); ++lines) {
      const auto* end = static_cast<const char*>(std::memchr(slice.data(), '\n', slice.size()));
      std::string_view line(slice.data(), end);
      slice.remove_prefix(line.size() + 1);
      line = without_byte_order_mark(line);
      if (trim(line).empty() && line.size() <= reading.max_line + 1) continue;
      Event& event = events.emplace_back();
      event.offset = static_cast<std::uint32_t>(line.data() - text.data());
      event.length = static_cast<std::uint32_t>(line.size());
      event.line = lines;
      event.op = reading.op;
      read_line(line, reading, keys, events);
    }
  }
  return lines;
}

struct alignas(128) Part {
  std::string_view text;
  std::vector<Event> events;
  std::uint32_t lines = 0;
};

}  // namespace

void Batch::parse(std::string_view text, const Reading& reading, Workers* workers) {
  text_ = text;
  events_.clear();
  const std::size_t threads = workers == nullptr ? 1 : workers->threads();
  const std::size_t count = threads == 1 ? 1 : std::min(text.size() / smallest_part_bytes, 4 * threads);
  if (count <= 1) {
    lines_ = parse_part(text, text, reading, events_);
    return;
  }
  thread_local std::vector<Part> scratch;
  std::vector<Part>& parts = scratch;  // The workers must see this thread's, not their own.
  parts.resize(std::max(parts.size(), count));
  std::string_view rest = text;
  for (std::size_t i = 0; i < count; ++i) {
    parts[i].text = leading_lines(rest, rest.size() / (count - i));
    rest.remove_prefix(parts[i].text.size());
  }
  workers->for_each(count, [&](std::size_t i) {
    parts[i].events.clear();
    parts[i].lines = parse_part(text, parts[i].text, reading, parts[i].events);
  });
  lines_ = 0;
  for (const Part& part : std::span(parts).first(count)) {
    const std::size_t first = events_.size();
    events_.insert(events_.end(), part.events.begin(), part.events.end());
    for (Event& event : std::span(events_).subspan(first)) event.line += lines_;
    lines_ += part.lines;
  }
}

std::string_view Batch::cut_after(const Event& event) {
  const std::string_view rest = text_.substr(event.offset + event.length + 1);
  text_.remove_suffix(rest.size());
  lines_ = event.line + 1;
  events_.resize(static_cast<std::size_t>(&event - events_.data()) + 1);
  return rest;
}

}  // namespace dedupd::engine
