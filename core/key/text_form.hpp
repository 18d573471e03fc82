#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "key/key_spec.hpp"

namespace dedupd::key {

/// Folds JSON values into JSON text with sorted members, to show a user what counts as the key.
class TextForm {
 public:
  using Value = std::string;
  using Object = std::vector<std::string>;
  using Array = std::vector<std::string>;
  using Fields = Object;

  /// `spelling` is empty for characters that did not come as a JSON string.
  static Value string(std::string_view spelling, std::string_view characters);
  static Value word(std::string_view word) { return std::string(word); }
  static Value gap() { return "null"; }

  static void add_member(Object& object, const Value& name, const Value& value) {
    object.push_back(name + ":" + value);
  }
  static Value close_object(Object& object);

  static void add_element(Array& array, const Value& value) { array.push_back(value); }
  static Value close_array(const Array& array);

  static void add_field(Fields& fields, const Path& path, const Value& value) {
    add_member(fields, string({}, path.text()), value);
  }
  static Value close_fields(Fields& fields) { return close_object(fields); }

  static void add(Value& sum, const Value& value) { sum += "," + value; }
  static Value close_several(const Value& sum) { return "[" + sum + "]"; }
};

}  // namespace dedupd::key
