#pragma once

#include <memory>
#include <vector>

#include "simulation/client.hpp"
#include "simulation/disk.hpp"
#include "simulation/sink.hpp"

namespace dedupd::simulation {

/// One seed: the real daemon among clients and receivers, through a storm of faults, and then a calm in
/// which everything must come to an end and is audited.
class World {
 public:
  /// `folder` is empty, and takes the sockets.
  World(std::uint64_t seed, const std::string& folder);

  /// Throws Violation.
  void run();

  [[nodiscard]] const History& history() const { return history_; }

 private:
  enum class Phase : std::uint8_t { storm, calm, audit, over };

  void run_daemon();
  void stay_down();
  void turn(Machine::Tasks tasks);
  void move_on();
  void step_a_client();
  void step_sinks();
  void add_a_client();
  void pass(Duration time);
  void choose_mischief();
  void make_mischief();
  void stop();

  Machine machine_;
  Chance& chance_;
  History history_;
  Scene scene_;
  std::array<SocketSink, 2> sinks_;
  FileSink file_;
  Settings settings_;
  Disk disk_;
  std::vector<std::unique_ptr<Client>> clients_;
  std::vector<Use*> sent_blindly_;  ///< In this run of the daemon.
  std::vector<Callback> mischief_;
  std::uint64_t most_clients_;
  std::uint64_t turns_between_clients_;
  std::uint64_t turns_between_mischief_;
  bool has_administrators_;
  bool is_stopping_ = false;
  Phase phase_ = Phase::storm;
  Moment calm_since_;
  std::optional<Moment> lull_end_;  ///< Clients do nothing until then.
};

}  // namespace dedupd::simulation
