#pragma once

#include <string>
#include <string_view>

#include "base/fault.hpp"
#include "base/fingerprint.hpp"
#include "key/key_spec.hpp"
#include "key/path_tree.hpp"
#include "key/secret.hpp"
#include "key/token_index.hpp"

namespace dedupd::key {

/// All that turns an event into a fingerprint. Immutable, so threads share it.
struct KeyScheme {
  KeyScheme(KeySpec key_spec, const Secret& filter_secret)
      : spec(std::move(key_spec)),
        tree(spec.fields.empty() ? spec.ignored : spec.fields),
        secret(filter_secret) {}

  KeySpec spec;
  PathTree tree;
  Secret secret;
};

/// Reads the keys of a run of lines. It works in its thread's scratch memory, so a thread has one at a time.
///
/// Each function takes text without outer whitespace. Its result counts only if there is no fault.
class KeyReader {
 public:
  /// Events that lie in `lines`, and are read in order, share one pass of simdjson.
  explicit KeyReader(const KeyScheme& scheme, std::string_view lines = {});
  KeyReader(const KeyReader&) = delete;
  KeyReader& operator=(const KeyReader&) = delete;
  ~KeyReader();

  Fault read_event(std::string_view event, Fingerprint& key);

  /// Any bytes, as the string that is the key.
  Fault read_text(std::string_view text, Fingerprint& key);

  /// The X of `add X`: an event if it starts with a bracket, else the key's value, as JSON if it is JSON.
  Fault read_argument(std::string_view argument, Fingerprint& key);

  /// The key that `read_argument` finds, as JSON text.
  Fault show_argument(std::string_view argument, std::string& key);

  /// Whether `argument` is a number or literal, which a user may have meant as a string.
  static bool is_bare_word(std::string_view argument);

 private:
  struct Scratch;
  struct Tokens;
  Fault tokenize(std::string_view event, Tokens& tokens);
  bool find_in_lines(std::string_view event);
  template <class Form>
  Fault fold_event(const Form& form, std::string_view event, bool is_value, typename Form::Value& key);
  template <class Form>
  Fault fold_argument(const Form& form, std::string_view argument, typename Form::Value& key);

  const KeyScheme& scheme_;
  Scratch& scratch_;
  std::string_view lines_;
  Token next_token_ = nullptr;
  std::size_t next_backslash_ = 0;
};

}  // namespace dedupd::key
