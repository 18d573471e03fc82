#include "engine/tally.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dedupd::engine {

void Tally::count(std::span<const Event> events) {
  std::uint64_t adds = 0;
  std::uint64_t seen = 0;
  std::uint64_t held = 0;
  std::uint64_t without_key = 0;
  for (const Event& event : events) {
    if (event.fault == Fault::none && event.op == Op::add) [[likely]] {
      ++adds;
      seen += static_cast<std::uint64_t>(event.verdict == Verdict::seen);
      held += static_cast<std::uint64_t>(event.verdict == Verdict::held);
    } else if (event.op == Op::check_again) {
      continue;
    } else if (event.fault == Fault::none) {
      ++counts_.checks;
    } else {
      count_error(event.fault);
      without_key += event.fault == Fault::key_absent || event.fault == Fault::key_empty ? 1 : 0;
    }
  }
  counts_.fresh += adds - seen - held;
  counts_.seen += seen;
  counts_.held += held;
  if (recent_ >= 1000) recent_ = recent_without_key_ = 0;
  recent_ += events.size();
  recent_without_key_ += without_key;
}

void Tally::count_error(Fault fault) {
  ++counts_.errors[static_cast<std::size_t>(describe(fault).code)];
  const bool is_wrong_form = fault == Fault::utf16 || fault == Fault::pretty_printed ||
                             fault == Fault::array_of_events || fault == Fault::too_long;
  if (is_wrong_form && std::ranges::count(wrong_forms_, fault) == 0) wrong_forms_.push_back(fault);
}

std::optional<std::string> Tally::take_advice() {
  if (advised_ == wrong_forms_.size()) return std::nullopt;
  return fmt::format("a line cannot be judged: {}", describe(wrong_forms_[advised_++]).sentence);
}

std::optional<std::string> Tally::take_warning(bool at_end) {
  const bool is_whole_input = at_end && recent_ == counts_.fresh + counts_.seen + counts_.all_errors();
  if (warned_ || (recent_ < 20 && !is_whole_input) || 2 * recent_without_key_ <= recent_) return std::nullopt;
  warned_ = true;
  return fmt::format(
      "most events ({} of the last {}) lack the key '{}', and cannot be judged; is the key right?",
      recent_without_key_, recent_, key_);
}

}  // namespace dedupd::engine
