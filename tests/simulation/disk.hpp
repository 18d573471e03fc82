#pragma once

#include <map>
#include <memory>

#include "simulation/history.hpp"
#include "simulation/machine.hpp"
#include "simulation/settings.hpp"
#include "support/memory_files.hpp"

namespace dedupd::simulation {

/// The disk under the state folder. It fails and loses power, and enters in the history which keys the
/// promises allow that to cost.
class Disk {
 public:
  using Crash = test::MemoryFiles::Crash;

  Disk(Machine& machine, History& history, const Settings& settings);

  [[nodiscard]] store::FileSystem& files() const { return *files_; }

  void fail_for_a_while();
  /// Kills the daemon, now or at one of its next calls to the disk.
  void crash(Crash kind);
  void heal();
  void step_wall_clock();

  /// To be called whenever time has passed.
  void note_what_is_durable();
  /// The daemon is gone, and what a crash left takes the place of the files.
  void end_run(bool stopped_cleanly);

 private:
  bool allows(const std::string& call, const std::string& path);
  void crash_now();
  void install(std::unique_ptr<test::MemoryFiles> files);

  struct Durability {
    Moment loaded = never;
    Moment up_to;  ///< Keys recorded before this are promised to be on disk.
  };

  Machine& machine_;
  History& history_;
  const Settings& settings_;
  std::unique_ptr<test::MemoryFiles> files_;
  std::unique_ptr<test::MemoryFiles> remains_;
  std::map<std::string, Durability> filters_{{"default", {}}, {"extra", {}}};
  Moment failing_until_;
  Moment last_retraction_ = never;
  std::uint64_t failing_one_in_ = 1;
  std::string failing_call_;  ///< Empty for all.
  Crash crash_ = Crash::keep;
  std::uint64_t calls_to_crash_ = 0;
  std::optional<Moment> last_step_forward_;
};

}  // namespace dedupd::simulation
