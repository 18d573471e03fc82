#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "engine/batch.hpp"
#include "engine/claims.hpp"
#include "support/memory_files.hpp"

namespace dedupd::test {

class FakeClock final : public Clock {
 public:
  [[nodiscard]] Duration steady() const override { return steady_; }
  [[nodiscard]] Duration wall() const override { return wall_; }

  void pass(Duration time) {
    steady_ += time;
    wall_ += time;
  }
  void step_wall(Duration step) { wall_ += step; }
  void reboot() { steady_ = std::chrono::seconds(3); }

 private:
  Duration steady_ = std::chrono::hours(5);
  Duration wall_ = std::chrono::hours(500'000);
};

/// The same well-mixed fingerprint for the same number, so that tests of rates repeat exactly.
Fingerprint key_of(std::uint64_t number);
std::vector<Fingerprint> keys_of(std::uint64_t first, std::uint64_t count);

engine::FilterOptions sized(std::uint64_t capacity, double error_rate = 1e-12);

/// A filter with a clock and a disk of its own. Verdicts come as letters: n, s and h, F for full, S for
/// storage, and ? for another error.
class Rig {
 public:
  explicit Rig(engine::FilterOptions filter_options, unsigned threads = 1,
               std::uint64_t max_memory = 1ULL << 32U, const MemoryFiles& disk = {},
               const FakeClock& time = {});

  /// Like kill -9 and a new start, with `options` as they are now.
  void restart();

  std::string decide(const std::vector<Fingerprint>& keys, engine::Op op,
                     engine::Claimant* claimant = nullptr) const;
  std::string add(std::uint64_t first, std::uint64_t count = 1, engine::Claimant* claimant = nullptr) const {
    return decide(keys_of(first, count), engine::Op::add, claimant);
  }
  [[nodiscard]] std::string check(std::uint64_t first, std::uint64_t count = 1) const {
    return decide(keys_of(first, count), engine::Op::check);
  }

  FakeClock clock;
  MemoryFiles files;
  engine::Environment environment;
  engine::FilterOptions options;
  std::shared_ptr<engine::Filter> filter;
};

char letter_of(const engine::Event& event);

inline bool all_are(const std::string& verdicts, char letter) {
  return !verdicts.empty() && verdicts.find_first_not_of(letter) == std::string::npos;
}

}  // namespace dedupd::test
