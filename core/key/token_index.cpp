#include "key/token_index.hpp"

#include <simdjson.h>

#include <new>

namespace dedupd::key {
namespace {

constexpr std::size_t usual_bytes = 2U << 20U;

}  // namespace

TokenIndex::TokenIndex() = default;
TokenIndex::~TokenIndex() = default;

Fault TokenIndex::build(std::string_view text) {
  if (!stage_ || stage_->capacity() < text.size()) {
    const std::size_t capacity = std::max(text.size(), usual_bytes);
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(capacity, 1, stage_) !=
        simdjson::SUCCESS) {
      stage_.reset();
      return Fault::no_buffer;
    }
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  switch (stage_->stage1(bytes, text.size(), simdjson::stage1_mode::regular)) {
    case simdjson::SUCCESS: return Fault::none;
    case simdjson::UNCLOSED_STRING: return Fault::unclosed_string;
    case simdjson::UNESCAPED_CHARS: return Fault::control_character;
    case simdjson::UTF8_ERROR: return Fault::bad_utf8;
    default: return Fault::expected_value;
  }
}

Token TokenIndex::first() const {
  return stage_->structural_indexes.get();
}

void TokenIndex::shrink() {
  if (stage_ && stage_->capacity() > usual_bytes) stage_.reset();
}

}  // namespace dedupd::key
