#include "key/key_reader.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "key/digest_form.hpp"
#include "key/key_walk.hpp"
#include "key/text_form.hpp"

namespace dedupd::key {

struct KeyReader::Scratch {
  TokenIndex lines;
  TokenIndex one_line;
  std::string characters;
  std::string number;
  std::tuple<std::vector<FieldMatch<Fingerprint>>, std::vector<FieldMatch<std::string>>> matches;

  static Scratch& of_this_thread() {
    thread_local Scratch scratch;
    return scratch;
  }
};

struct KeyReader::Tokens {
  const char* text = nullptr;
  Token first = nullptr;
  std::uint32_t end = 0;
  bool has_escapes = false;
};

namespace {

/// Names the cause where a whole file is in the wrong form.
Fault diagnose(std::string_view event, Fault fault) {
  const auto every_other_is_nul = [&](std::size_t first) {
    return event.size() > first + 2 && event[first] == '\0' && event[first + 2] == '\0';
  };
  if (starts_as_utf16(event) || every_other_is_nul(0) || every_other_is_nul(1)) return Fault::utf16;
  if (fault == Fault::key_absent && starts_as_array_of_objects(event)) return Fault::array_of_events;
  return event == "{" || event == "[" || event == "[{" ? Fault::pretty_printed : fault;
}

void shrink(std::string& scratch) {
  if (scratch.capacity() > (1U << 20U)) std::string().swap(scratch);
}

}  // namespace

KeyReader::KeyReader(const KeyScheme& scheme, std::string_view lines)
    : scheme_(scheme), scratch_(Scratch::of_this_thread()), lines_(lines) {}

KeyReader::~KeyReader() {
  scratch_.lines.shrink();
  scratch_.one_line.shrink();
  shrink(scratch_.characters);
  shrink(scratch_.number);
}

// A raw newline inside a string is a fault. So if all the lines index without one, each of them starts
// outside a string, and has the tokens that it would have alone.
inline bool KeyReader::find_in_lines(std::string_view event) {
  if (lines_.empty()) return false;
  if (next_token_ == nullptr) {
    if (scratch_.lines.build(lines_) != Fault::none) {
      lines_ = {};
      return false;
    }
    next_token_ = scratch_.lines.first();
    next_backslash_ = lines_.find('\\');
  }
  const auto start = static_cast<std::size_t>(event.data() - lines_.data());
  while (*next_token_ < start) ++next_token_;
  if (next_backslash_ < start) next_backslash_ = lines_.find('\\', start);
  return *next_token_ == start;  // A byte order mark can run into the first token.
}

inline Fault KeyReader::tokenize(std::string_view event, Tokens& tokens) {
  if (find_in_lines(event)) {
    const auto end = static_cast<std::uint32_t>(event.data() + event.size() - lines_.data());
    tokens = {lines_.data(), next_token_, end, next_backslash_ < end};
  } else {
    if (const Fault fault = scratch_.one_line.build(event); fault != Fault::none) return fault;
    tokens = {event.data(), scratch_.one_line.first(), static_cast<std::uint32_t>(event.size()),
              event.find('\\') != std::string_view::npos};
  }
  return tokens.has_escapes && !escapes_are_valid(event) ? Fault::bad_escape : Fault::none;
}

template <class Form>
Fault KeyReader::fold_event(const Form& form, std::string_view event, bool is_value,
                            typename Form::Value& key) {
  Tokens tokens;
  if (const Fault fault = tokenize(event, tokens); fault != Fault::none) return diagnose(event, fault);
  Grammar grammar(tokens.text, tokens.end);
  KeyWalk<Form> walk(grammar, form, tokens.has_escapes ? &scratch_.characters : nullptr);
  const KeySpec& spec = scheme_.spec;
  const bool is_whole = is_value || spec.fields.empty();
  auto& matches = std::get<std::vector<FieldMatch<typename Form::Value>>>(scratch_.matches);
  matches.resize(spec.fields.size());
  for (auto& match : matches) match.count = match.empty = 0;

  const PathNode& root = scheme_.tree.root();
  const Token last = is_whole ? walk.fold(tokens.first, 0, spec.ignored.empty() ? nullptr : &root, key)
                              : walk.search(tokens.first, 0, root, matches);
  if (last == nullptr) return diagnose(event, grammar.fault());
  if (!grammar.at_end(last)) return Fault::trailing_text;
  if (tokens.text == lines_.data() && next_token_ == tokens.first) next_token_ = last;
  const Fault fault = is_whole ? Fault::none : walk.combine(spec.fields, matches, key);
  return fault == Fault::none ? fault : diagnose(event, fault);
}

template <class Form>
Fault KeyReader::fold_argument(const Form& form, std::string_view argument, typename Form::Value& key) {
  if (argument.starts_with('{') || argument.starts_with('[')) return fold_event(form, argument, false, key);
  const std::size_t fields = scheme_.spec.fields.size();
  if (fields > 1) return Fault::key_has_several_fields;
  if (fields == 1 && KeyWalk<Form>::is_empty_key(argument)) return Fault::key_empty;
  if (is_bare_word(argument)) {
    key = form.word(argument);
  } else if (!argument.starts_with('"') || fold_event(form, argument, true, key) != Fault::none) {
    key = form.string({}, argument);
  }
  return Fault::none;
}

bool KeyReader::is_bare_word(std::string_view argument) {
  return is_number(argument) || is_literal(argument);
}

Fault KeyReader::read_event(std::string_view event, Fingerprint& key) {
  return fold_event(DigestForm(scheme_.secret, scratch_.number), event, false, key);
}

Fault KeyReader::read_text(std::string_view text, Fingerprint& key) {
  if (scheme_.spec.fields.size() > 1) return Fault::key_has_several_fields;
  key = DigestForm(scheme_.secret, scratch_.number).string({}, text);
  return Fault::none;
}

Fault KeyReader::read_argument(std::string_view argument, Fingerprint& key) {
  return fold_argument(DigestForm(scheme_.secret, scratch_.number), argument, key);
}

Fault KeyReader::show_argument(std::string_view argument, std::string& key) {
  return fold_argument(TextForm(), argument, key);
}

}  // namespace dedupd::key
