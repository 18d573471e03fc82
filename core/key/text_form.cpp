#include "key/text_form.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace dedupd::key {

std::string TextForm::string(std::string_view spelling, std::string_view characters) {
  if (!spelling.empty()) return std::string(spelling);
  return nlohmann::json(characters).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string TextForm::close_object(Object& object) {
  std::ranges::sort(object);
  return fmt::format("{{{}}}", fmt::join(object, ","));
}

std::string TextForm::close_array(const Array& array) {
  return fmt::format("[{}]", fmt::join(array, ","));
}

}  // namespace dedupd::key
