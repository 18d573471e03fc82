#include "protocol/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace dedupd::protocol {

namespace {

/// Whether a trimmed line is `word`, in any case, and then an argument.
bool starts_with_word(std::string_view line, std::string_view word) {
  return line.size() > word.size() && is_space(line[word.size()]) &&
         std::equal(word.begin(), word.end(), line.begin(),
                    [](char lower, char c) { return lower == (c | 0x20); });
}

}  // namespace

CommandLine split_command(std::string_view line) {
  line = trim(line);
  const std::string_view word(line.begin(), std::ranges::find_if(line, is_space));
  return {lower_case(word.substr(0, 128)), trim(line.substr(word.size()))};
}

void read_words(std::string_view line, key::KeyReader& keys, std::vector<engine::Event>& events) {
  using engine::Op;
  engine::Event& event = events.back();
  const bool is_check = starts_with_word(line, "check");
  if (!is_check && !starts_with_word(line, "add")) {
    event.op = Op::command;
    return;
  }
  const std::string_view argument = trim(line.substr(is_check ? 5 : 3));
  if (is_check) event.op = Op::check;
  event.fault = keys.read_argument(argument, event.key);
  if (!is_check || event.fault != Fault::none || !key::KeyReader::is_bare_word(argument)) return;
  engine::Event as_string = event;
  as_string.op = Op::check_again;
  as_string.fault = keys.read_text(argument, as_string.key);
  events.push_back(as_string);
}

void write_text_event(std::string_view text, std::string& out) {
  out += "add ";
  // Bytes that are not UTF-8 can only travel bare.
  if (trim(text) == text && text.find_first_of("{[\"") != 0 && !key::KeyReader::is_bare_word(text)) {
    out.append(text).push_back('\n');
    return;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c >= 0 && c < ' ')) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += "\"\n";
}

}  // namespace dedupd::protocol
