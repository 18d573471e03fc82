#include "simulation/history.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

namespace dedupd::simulation {
namespace {

std::string describe(const Moment& moment) {
  return moment >= never ? "never" : fmt::format("{:.3f}s#{}", in_seconds(moment.time), moment.turn);
}

std::string describe(const Span& span) {
  return describe(span.from) + " to " + describe(span.to);
}

}  // namespace

void History::add_trouble(Duration lasting) {
  if (troubles.empty() || troubles.back().to < now) troubles.push_back({now, now});
  troubles.back().to = std::max(troubles.back().to, now.after(lasting));
}

bool History::has_trouble(const Span& span) const {
  return std::ranges::any_of(troubles, [&](const Span& trouble) { return trouble.overlaps(span); });
}

void History::note(const std::string& what) {
  ++counts[what];
  spdlog::info("{}: {}", describe(now), what);
}

std::string describe(const Use& use) {
  constexpr std::array ways{"check", "add", "claim", "forward"};
  constexpr std::array answers{"no answer", "new", "seen", "held", "error "};
  return fmt::format("event {} of client {}: {} of key {} in {}, from {}: {}{}{}{}", use.number, use.client,
                     ways.at(static_cast<std::size_t>(use.way)), use.key, use.filter, describe(use.judged),
                     answers.at(static_cast<std::size_t>(use.answer)), use.error,
                     use.recorded ? "; may be recorded from " + describe(*use.recorded) : "",
                     use.is_confirmed ? ", confirmed" : "");
}

}  // namespace dedupd::simulation
