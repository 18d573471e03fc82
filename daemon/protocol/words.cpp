#include "protocol/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace dedupd::protocol {

CommandLine split_command(std::string_view line) {
  line = trim(line);
  const std::string_view word(line.begin(), std::ranges::find_if(line, is_space));
  return {lower_case(word.substr(0, 128)), trim(line.substr(word.size()))};
}

void read_words(std::string_view line, key::KeyReader& keys, std::vector<engine::Event>& events) {
  using engine::Op;
  const auto [word, argument] = split_command(line);
  engine::Event& event = events.back();
  const bool is_check = word == std::string_view("check");
  if (argument.empty() || (!is_check && word != std::string_view("add"))) {
    event.op = Op::command;
    return;
  }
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
