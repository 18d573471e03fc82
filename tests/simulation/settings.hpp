#pragma once

#include <array>
#include <string>
#include <vector>

#include "config/options.hpp"
#include "simulation/chance.hpp"
#include "simulation/model.hpp"

namespace dedupd::simulation {

/// The daemon's config file, as an operator keeps changing it.
class Settings {
 public:
  Settings(Chance& chance, std::string folder, std::vector<std::string> targets);

  /// Sizes, targets, and whether the filter `extra` and the listener `echo` are there. May leave a mistake.
  void edit();
  /// No mistake, and everything is there.
  void complete();
  void mend() { has_mistake_ = false; }

  /// Throws ConfigError.
  [[nodiscard]] config::Options read() const;

  const Terms terms;
  const std::string persistence;  ///< Of `default`; `extra` has a journal.

 private:
  Chance& chance_;
  std::string folder_;
  std::vector<std::string> targets_;
  std::string size_;
  std::array<std::string, 2> forward_;
  bool has_extra_ = true;
  bool has_echo_ = true;
  bool has_mistake_ = false;
};

}  // namespace dedupd::simulation
