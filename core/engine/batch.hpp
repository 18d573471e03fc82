#pragma once

#include <string_view>
#include <vector>

#include "engine/event.hpp"
#include "engine/workers.hpp"
#include "key/key_reader.hpp"

namespace dedupd::engine {

enum class Input : std::uint8_t { json, text };

/// Reads a line that starts with a bare word into the last of `events`, and may add more for that line.
using WordReader = void (*)(std::string_view line, key::KeyReader& keys, std::vector<Event>& events);

struct Reading {
  const key::KeyScheme* scheme = nullptr;
  Input input = Input::json;
  Op op = Op::add;
  std::size_t max_line = 0;
  WordReader words = nullptr;  ///< Null where every line is an event.
};

/// A run of lines as events, in order. Blank lines have none.
class Batch {
 public:
  /// `text` is whole lines, each ending in LF, and must outlive the use of the events. A long text is
  /// spread over `workers`, if there are any.
  void parse(std::string_view text, const Reading& reading, Workers* workers);

  /// Ends the batch with one of its events, and returns the text that came after that.
  std::string_view cut_after(const Event& event);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::string_view line_of(const Event& event) const {
    return text_.substr(event.offset, event.length);
  }
  [[nodiscard]] std::vector<Event>& events() { return events_; }
  [[nodiscard]] std::uint32_t lines() const { return lines_; }
  [[nodiscard]] std::size_t memory_bytes() const { return events_.capacity() * sizeof(Event); }

 private:
  std::string_view text_;
  std::vector<Event> events_;
  std::uint32_t lines_ = 0;
};

/// The whole lines at the start of `text` that make up about `bytes` bytes; at least one.
inline std::string_view leading_lines(std::string_view text, std::size_t bytes) {
  return bytes >= text.size() ? text : text.substr(0, text.find('\n', bytes) + 1);
}

}  // namespace dedupd::engine
