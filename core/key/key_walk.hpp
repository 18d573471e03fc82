#pragma once

#include <span>
#include <string>

#include "key/escapes.hpp"
#include "key/grammar.hpp"
#include "key/key_spec.hpp"
#include "key/path_tree.hpp"

namespace dedupd::key {

/// What an event held at one key field.
template <class Value>
struct FieldMatch {
  Value value{};
  std::uint32_t count = 0;
  std::uint32_t empty = 0;  ///< How many of those were null or "".
};

/// One pass over an event that checks all of it and folds its key into a Form::Value.
template <class Form>
class KeyWalk {
 public:
  using Value = typename Form::Value;
  using Matches = std::span<FieldMatch<Value>>;

  /// `scratch` is null for a line that has no escape.
  KeyWalk(Grammar& grammar, const Form& form, std::string* scratch)
      : grammar_(grammar), form_(form), scratch_(scratch) {}

  /// Folds a whole value, less the paths that end below `ignored`, which may be null.
  [[gnu::always_inline]] Token fold(Token token, unsigned depth, const PathNode* ignored, Value& value) {
    const char first = grammar_.peek(token);
    if (first == '{') return fold_object(token, depth, ignored, value);
    if (first == '[') return fold_array(token, depth, ignored, value);
    if (first == '"') {
      value = form_.string(grammar_.spelling(token), characters(token));
      return token + 1;
    }
    const Token next = grammar_.bare_word(token);
    if (next != nullptr) value = form_.word(grammar_.spelling(token));
    return next;
  }

  /// Folds the values at which paths end, and only checks the rest.
  Token search(Token token, unsigned depth, const PathNode& node, Matches matches) {
    const auto descend = [&](const PathNode* inner, Token value) {
      return inner == nullptr ? grammar_.skip(value, depth + 1) : arrive(value, depth + 1, *inner, matches);
    };
    switch (grammar_.peek(token)) {
      case '{':
        return grammar_.object(token, depth, [&](Token name, Token value) {
          return descend(node.member(characters(name)), value);
        });
      case '[':
        return grammar_.array(token, depth, [&](std::uint64_t index, Token value) {
          return descend(node.element(index), value);
        });
      default: return grammar_.skip(token, depth);
    }
  }

  /// Makes one key of what `search` found.
  Fault combine(std::span<const Path> paths, Matches matches, Value& key) const {
    bool any = false;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      FieldMatch<Value>& match = matches[i];
      if (!paths[i].optional && match.count == 0) return Fault::key_absent;
      if (!paths[i].optional && match.empty > 0) return Fault::key_empty;
      any = any || match.count > match.empty;
      if (match.count > 1) match.value = form_.close_several(match.value);
    }
    if (!any) return Fault::key_absent;
    if (paths.size() == 1) {
      key = matches[0].value;
      return Fault::none;
    }
    typename Form::Fields fields{};
    for (std::size_t i = 0; i < paths.size(); ++i) {
      form_.add_field(fields, paths[i], matches[i].count > matches[i].empty ? matches[i].value : Form::gap());
    }
    key = form_.close_fields(fields);
    return Fault::none;
  }

  static bool is_empty_key(std::string_view spelling) { return spelling == "\"\"" || spelling == "null"; }

 private:
  /// Valid until the next call.
  [[nodiscard, gnu::always_inline]] std::string_view characters(Token string) const {
    const std::string_view spelling = grammar_.spelling(string);
    const std::string_view raw(spelling.data() + 1, spelling.size() - 2);
    return scratch_ == nullptr ? raw : unescape(raw, *scratch_);
  }

  static bool is_left_out(const PathNode* node) { return node != nullptr && !node->ends.empty(); }

  Token fold_object(Token token, unsigned depth, const PathNode* ignored, Value& value) {
    typename Form::Object object{};
    token = grammar_.object(token, depth, [&](Token name_token, Token start) {
      const std::string_view name = characters(name_token);
      const PathNode* inner = ignored == nullptr ? nullptr : ignored->member(name);
      if (is_left_out(inner)) return grammar_.skip(start, depth + 1);
      const Value folded_name = form_.string(grammar_.spelling(name_token), name);
      Value member{};
      const Token next = fold(start, depth + 1, inner, member);
      form_.add_member(object, folded_name, member);
      return next;
    });
    value = form_.close_object(object);
    return token;
  }

  Token fold_array(Token token, unsigned depth, const PathNode* ignored, Value& value) {
    typename Form::Array array{};
    token = grammar_.array(token, depth, [&](std::uint64_t index, Token start) {
      const PathNode* inner = ignored == nullptr ? nullptr : ignored->element(index);
      Value element = Form::gap();
      const Token next =
          is_left_out(inner) ? grammar_.skip(start, depth + 1) : fold(start, depth + 1, inner, element);
      form_.add_element(array, element);
      return next;
    });
    value = form_.close_array(array);
    return token;
  }

  Token arrive(Token token, unsigned depth, const PathNode& node, Matches matches) {
    if (node.ends.empty()) return search(token, depth, node, matches);
    Value value{};
    const Token next = fold(token, depth, nullptr, value);
    if (next == nullptr) return nullptr;
    for (const std::size_t path : node.ends) {
      FieldMatch<Value>& match = matches[path];
      if (match.count++ == 0) {
        match.value = value;
      } else {
        Form::add(match.value, value);
      }
      match.empty += is_empty_key(grammar_.spelling(token)) ? 1 : 0;
    }
    return node.edges.empty() ? next : search(token, depth, node, matches);
  }

  Grammar& grammar_;
  const Form& form_;
  std::string* scratch_;
};

}  // namespace dedupd::key
