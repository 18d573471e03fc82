#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/descriptor.hpp"
#include "engine/filter_set.hpp"
#include "net/loop.hpp"
#include "simulation/chance.hpp"
#include "support/rig.hpp"

namespace dedupd::simulation {

using net::Callback;

/// A Unix socket cannot be reset, so this byte is sent where TCP would do that.
inline constexpr char reset_mark = '\x18';

struct Alarm {
  Duration due{};
  Callback callback;
};

struct Watch {
  Descriptor socket;
  Callback reader;
  Callback writer;

  void hang_up() const;
};

struct Thread {
  std::deque<Callback> jobs;
  bool may_interrupt_a_save = false;  ///< Its jobs take no lock that a save holds.
};

/// Thrown out of the daemon's loop.
struct Killed {};

/// Runs all the threads of the real daemon on this one, a task at a time, in a seeded order. stand_ins.cpp
/// connects the daemon to it.
class Machine {
 public:
  /// Which tasks may run. The fewer are for the middle of a job that holds locks.
  enum class Tasks : std::uint8_t { of_the_loop, beside_a_save, all };

  explicit Machine(std::uint64_t seed);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  static Machine& current();

  /// False if none is ready.
  bool run_a_task(Tasks tasks);
  /// Lets others get on, if that is safe before this call to the disk.
  void interrupt_disk_call(const std::string& call, const std::string& path);

  /// The daemon's sockets close now, and its loop ends when the running task does.
  void kill();
  void signal(int number);

  /// How far the clock may move before the daemon's upkeep is late.
  [[nodiscard]] Duration time_to_upkeep() const;

  Chance chance;
  test::FakeClock clock;
  /// One step of the whole world, which the daemon's loop takes again and again.
  std::function<void(Tasks)> turn;
  bool is_killed = false;

  // What the daemon has set up.
  std::deque<Callback> posted;
  std::vector<std::weak_ptr<Alarm>> alarms;
  std::vector<std::weak_ptr<Watch>> watches;
  std::vector<std::weak_ptr<Thread>> threads;
  std::function<void(int)> on_signal;
  const engine::FilterSet* filters = nullptr;  ///< While they are kept up.
  Duration next_tick{};
  Duration next_save{};

 private:
  using Ready = std::vector<Callback>;
  void find_ready_sockets(Ready& ready);
  void find_ready_threads(Ready& ready, Tasks tasks);
  void keep_up(Duration& next, void (engine::Filter::*job)());

  bool is_in_upkeep_ = false;
};

}  // namespace dedupd::simulation
