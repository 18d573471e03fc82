#include "filter/policy.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "filter/sizing.hpp"

namespace dedupd::filter {
namespace {

using Live = std::span<const GenerationInfo>;

constexpr double headroom = 1.06;
constexpr double fewest_keys = 1024;

/// A rotating filter has five generations at a time; most others only ever have one.
bool rotates(const Shape& shape) {
  return shape.has_window() || shape.when_full == WhenFull::forget;
}

double budget_share(const Shape& shape) {
  return rotates(shape) ? 0.3 : 0.7;
}

Geometry asked_geometry(const Shape& shape) {
  return {Layout::classic, shape.m, shape.k, 1};
}

double keys_in(Live live) {
  double keys = 0;
  for (const GenerationInfo& generation : live) keys += static_cast<double>(generation.keys);
  return keys;
}

/// The most keys that `refuse` and `forget` hold. A window keeps keys for up to 1.25 times its length.
double key_limit(const Shape& shape) {
  return static_cast<double>(expected_keys(shape)) * (shape.has_window() ? 1.25 : 1);
}

struct Spending {
  double own = 0;        ///< Counts against the asked ceiling.
  double inherited = 0;  ///< Spent under other settings, and too much to fit under it.
};

Spending spending(const Shape& shape, Live live) {
  const double ceiling = asked_ceiling(shape);
  Spending spent;
  for (const GenerationInfo& generation : live) {
    (has_asked_ceiling(shape, generation) ? spent.own : spent.inherited) +=
        error_rate(generation.geometry, generation.keys);
  }
  if (spent.own + spent.inherited < ceiling) return {spent.own + spent.inherited, 0};
  return spent;
}

/// The keys of the next quarter window, going by the newest generation's traffic.
double keys_next_quarter(const Shape& shape, Live live, Duration now) {
  const double asked = static_cast<double>(expected_keys(shape)) / 4 * headroom;
  if (live.empty() || live.back().window != shape.window || live.back().expected != expected_keys(shape))
    return asked;
  const GenerationInfo& newest = live.back();
  const double quarter = in_seconds(shape.window) / 4;
  const double elapsed = std::clamp(in_seconds(now - newest.first_key), quarter * 1e-6, quarter);
  const double foreseen = static_cast<double>(newest.keys) * quarter / elapsed;
  // A moment's burst says little about a whole quarter, so growth goes in steps.
  const double most = std::max(asked, 2 * keys_in(live));
  return std::min(most, std::max(foreseen * headroom + 4 * std::sqrt(foreseen), fewest_keys));
}

double wanted_keys(const Shape& shape, Live live, const Need& need) {
  const auto expected = static_cast<double>(expected_keys(shape));
  const double held = keys_in(live);
  if (shape.when_full == WhenFull::forget) {
    if (shape.layout() == Layout::classic) return expected;
    return shape.has_window() ? std::min(keys_next_quarter(shape, live, need.now), expected / 4 * headroom)
                              : expected / 4;
  }
  if (shape.has_window()) return keys_next_quarter(shape, live, need.now);
  if (shape.when_full == WhenFull::saturate) return expected;
  if (!live.empty() && live.back().expected != expected_keys(shape) && expected > held)
    return expected - held;
  return std::max(expected, 2 * held);
}

/// Whether the next array can be the very one that m and k describe.
bool takes_asked_geometry(const Shape& shape, Live live, std::uint64_t keys, double rate) {
  if (shape.layout() != Layout::classic || keys > expected_keys(shape)) return false;
  return live.empty() || shape.when_full == WhenFull::saturate || asked_ceiling(shape) >= 1 ||
         error_rate(asked_geometry(shape), expected_keys(shape)) <= rate;
}

}  // namespace

std::uint64_t expected_keys(const Shape& shape) {
  if (shape.layout() == Layout::blocked) return shape.capacity;
  const double keys = static_cast<double>(shape.m) * std::numbers::ln2 / shape.k;
  return std::max<std::uint64_t>(static_cast<std::uint64_t>(keys), 1);
}

double asked_ceiling(const Shape& shape) {
  if (shape.layout() == Layout::blocked) return shape.error_rate;
  const double one_array = std::max(error_rate(asked_geometry(shape), expected_keys(shape)),
                                    std::exp2(-static_cast<double>(shape.k)));
  // Leaves room for the arrays that will stand beside the first.
  const double others = shape.has_window() ? 8 : shape.when_full == WhenFull::forget ? 4 : 0;
  if (others == 0 && shape.when_full == WhenFull::grow) return std::min(one_array / budget_share(shape), 1.0);
  return std::min(one_array * (1 + others), 1.0);
}

bool has_asked_ceiling(const Shape& shape, const GenerationInfo& generation) {
  return std::abs(generation.ceiling / asked_ceiling(shape) - 1) < 1e-9;
}

double ceiling_with(const Shape& shape, Live live) {
  return std::min(asked_ceiling(shape) + spending(shape, live).inherited, 1.0);
}

std::size_t generations_to_forget(const Shape& shape, Live live) {
  if (shape.when_full != WhenFull::forget) return 0;
  std::size_t count = 0;
  while (count < live.size() && keys_in(live.subspan(count + 1)) >= key_limit(shape)) ++count;
  return count;
}

std::optional<GenerationInfo> next_generation(const Shape& shape, Live live, const Need& need) {
  const auto needed = static_cast<double>(need.keys);
  double wanted = std::max(wanted_keys(shape, live, need), 2 * needed - 1);
  if (shape.when_full == WhenFull::refuse) wanted = std::min(wanted, key_limit(shape) - keys_in(live));
  if (wanted < needed) return std::nullopt;

  GenerationInfo next;
  next.capacity = static_cast<std::uint64_t>(std::ceil(wanted));
  next.expected = expected_keys(shape);
  next.ceiling = asked_ceiling(shape);
  next.window = shape.window;
  const double unspent = std::max(next.ceiling - spending(shape, live).own, next.ceiling * 1e-12);
  const double rate = unspent * budget_share(shape);
  if (takes_asked_geometry(shape, live, next.capacity, rate)) {
    next.geometry = asked_geometry(shape);
    if (shape.when_full != WhenFull::refuse) next.capacity = expected_keys(shape);
  } else {
    next.geometry = size_array(shape.layout(), next.capacity, rate);
  }
  if (next.geometry.bytes() <= need.most_bytes) return next;

  // The last of the memory is worth using, but not in slivers that every lookup would have to visit.
  const double fits =
      0.99 * static_cast<double>(need.most_bytes) / static_cast<double>(next.geometry.bytes());
  next.capacity = static_cast<std::uint64_t>(static_cast<double>(next.capacity) * fits);
  next.geometry = size_array(shape.layout(), next.capacity, rate);
  if (fits < 1.0 / 64 || next.capacity < need.keys || next.geometry.bytes() > need.most_bytes)
    return std::nullopt;
  return next;
}

Footprint footprint(const Shape& shape) {
  const Duration quarter = shape.window / 4;
  std::vector<GenerationInfo> live;
  for (int step = 0; step < (rotates(shape) ? 20 : 1); ++step) {
    const std::size_t dropped =
        shape.has_window() ? (live.size() == 5 ? 1 : 0) : generations_to_forget(shape, live);
    live.erase(live.begin(), live.begin() + static_cast<std::ptrdiff_t>(dropped));
    std::optional<GenerationInfo> next = next_generation(shape, live, {.now = quarter * step});
    if (!next) break;
    next->keys =
        shape.has_window() ? std::min(next->capacity, (expected_keys(shape) + 3) / 4) : next->capacity;
    next->first_key = quarter * step;
    live.push_back(*next);
  }
  Footprint total{.newest = live.back(), .generations = live.size()};
  for (const GenerationInfo& generation : live) {
    total.bits += generation.geometry.bits;
    total.bytes += generation.geometry.bytes();
    total.error_rate += error_rate(generation.geometry, generation.keys);
  }
  // Only the newest generation's rate changes while keys arrive.
  constexpr unsigned steps = 200;
  const GenerationInfo& newest = total.newest;
  total.mean_error_rate = total.error_rate - error_rate(newest.geometry, newest.keys);
  for (unsigned step = 0; step < steps; ++step) {
    const double keys = static_cast<double>(newest.keys) * (step + 0.5) / steps;
    total.mean_error_rate += error_rate(newest.geometry, static_cast<std::uint64_t>(keys)) / steps;
  }
  return total;
}

}  // namespace dedupd::filter
