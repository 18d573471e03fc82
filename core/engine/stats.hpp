#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>

#include "base/clock.hpp"
#include "base/fault.hpp"
#include "filter/generations.hpp"
#include "store/store.hpp"

namespace dedupd::engine {

/// Lines since the process started.
struct Counts {
  std::uint64_t fresh = 0;
  std::uint64_t seen = 0;
  std::uint64_t held = 0;
  std::uint64_t checks = 0;
  std::array<std::uint64_t, error_code_names.size()> errors{};

  [[nodiscard]] std::uint64_t all_errors() const {
    return std::accumulate(errors.begin(), errors.end(), std::uint64_t{0});
  }
};

struct Stats {
  std::string name;
  filter::Layout layout = filter::Layout::blocked;
  std::uint64_t m = 0;
  std::uint32_t k = 0;  ///< Of the newest generation.
  std::uint64_t keys = 0;
  std::uint64_t capacity = 0;
  std::uint64_t bytes = 0;
  std::uint64_t generations = 0;
  std::uint64_t claims = 0;
  double fill = 0;  ///< The share of bits that are set.
  double error_rate = 0;
  double estimated_error_rate = 0;
  Duration window{};
  Duration oldest_key{};  ///< Its age.
  bool full = false;
  store::StoreStatus storage;
  Counts counts;

  [[nodiscard]] bool is_healthy() const { return !full && !storage.failing; }
  [[nodiscard]] const char* status() const {
    return storage.failing ? "storage failing" : full ? "full" : "ok";
  }
};

/// The figures that follow from the generations alone.
Stats measure(const filter::Shape& shape, const filter::Generations& generations, Duration now);

}  // namespace dedupd::engine
