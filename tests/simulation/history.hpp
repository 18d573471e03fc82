#pragma once

// What the daemon's peers saw, and what was done to it. Nothing here comes from inside the daemon.

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace dedupd::simulation {

struct Moment {
  Duration time{};
  std::uint64_t turn = 0;

  [[nodiscard]] Moment after(Duration delay) const { return {time + delay, 0}; }
  friend auto operator<=>(const Moment&, const Moment&) = default;
};

inline constexpr Moment never{std::chrono::hours(100'000), 0};

/// Something happened at some point in here.
struct Span {
  Moment from;
  Moment to = never;

  [[nodiscard]] bool overlaps(const Span& other) const { return from <= other.to && other.from <= to; }
};

enum class Way : std::uint8_t { check, add, claim, forward };
enum class Answer : std::uint8_t { none, fresh, seen, held, error };

/// The key of a line that cannot be judged.
inline constexpr std::uint64_t no_key = 0;

/// One event on one connection. A forwarded one is `fresh` if it arrived, and `seen` if it did not, though
/// its sender was told that all was dealt with.
struct Use {
  std::uint64_t number = 0;  ///< Also in its line. On one connection they rise.
  std::string line;
  std::string filter;
  std::uint64_t key = no_key;
  Way way = Way::add;
  std::uint64_t client = 0;
  std::uint64_t transaction = 0;
  std::string defect;  ///< The error code of a line that cannot be judged.

  Span judged{never};  ///< From being sent to being answered.
  Answer answer = Answer::none;
  std::string error;
  std::optional<Span> recorded;  ///< When its key may have been, were it fresh.
  bool is_confirmed = false;     ///< The client was told that it was.
  Moment expiry = never;         ///< Its transaction does not expire before this.
  Moment kept_until = never;     ///< Nor is it ended by its client.
  Moment released = never;       ///< It holds no claim after this.
};

/// The promises allow the keys of a filter that were recorded since some time to be forgotten.
struct Loss {
  std::string filter;
  Moment since;
  Span when;
  bool is_certain = false;  ///< A clear that was confirmed.
};

struct History {
  Moment now;
  std::deque<Use> uses;  ///< By number.
  std::deque<Loss> losses;
  std::vector<Span> troubles;      ///< The daemon was stopping or down, or its disk had failed lately.
  std::vector<Moment> steps_back;  ///< Of the wall clock.
  std::map<std::string, std::uint64_t> counts;

  void add_trouble(Duration lasting);
  [[nodiscard]] bool has_trouble(const Span& span) const;
  /// Counts and logs.
  void note(const std::string& what);
};

struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

std::string describe(const Use& use);

}  // namespace dedupd::simulation
