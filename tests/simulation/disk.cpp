#include "simulation/disk.hpp"

namespace dedupd::simulation {
namespace {

using namespace std::chrono_literals;

// A failed save is tried again within five seconds.
constexpr Duration recovery_time = 6s;

}  // namespace

Disk::Disk(Machine& machine, History& history, const Settings& settings)
    : machine_(machine), history_(history), settings_(settings) {
  install(std::make_unique<test::MemoryFiles>());
}

void Disk::install(std::unique_ptr<test::MemoryFiles> files) {
  files_ = std::move(files);
  files_->allows = [this](const std::string& call, const std::string& path) { return allows(call, path); };
}

bool Disk::allows(const std::string& call, const std::string& path) {
  if (calls_to_crash_ == 1) crash_now();
  if (calls_to_crash_ > 0) --calls_to_crash_;
  machine_.interrupt_disk_call(call, path);
  if (call == "truncate" && settings_.persistence == "sync") last_retraction_ = history_.now;
  if (history_.now >= failing_until_ || !call.starts_with(failing_call_) ||
      !machine_.chance.one_in(failing_one_in_))
    return true;
  history_.note("disk fails: " + call);
  history_.add_trouble(recovery_time);
  // A record that could be neither synced, taken back nor put back again is in memory alone.
  if (call == "write" && last_retraction_ == history_.now)
    history_.losses.push_back({"default", history_.now, {history_.now}});
  return false;
}

void Disk::fail_for_a_while() {
  Chance& chance = machine_.chance;
  failing_until_ = history_.now.after(chance.up_to(3s));
  failing_one_in_ = chance.among({1, 3, 10});
  failing_call_ = chance.among({"", "", "write", "sync"});
}

void Disk::heal() {
  failing_until_ = {};
  calls_to_crash_ = 0;
}

void Disk::step_wall_clock() {
  const bool is_forward = machine_.chance.one_in(2);
  const Duration step = 200ms + machine_.chance.up_to(machine_.chance.among<Duration>({5s, 1000h}));
  history_.note(is_forward ? "clock steps forward" : "clock steps back");
  machine_.clock.step_wall(is_forward ? step : -step);
  if (is_forward) last_step_forward_ = history_.now;
  if (!is_forward) history_.steps_back.push_back(history_.now);
}

void Disk::crash(Crash kind) {
  crash_ = kind;
  calls_to_crash_ = machine_.chance.one_in(3) ? 0 : 1 + machine_.chance.below(30);
  if (calls_to_crash_ == 0) crash_now();
}

void Disk::crash_now() {
  if (machine_.is_killed) return;
  history_.note(crash_ == Crash::keep ? "kill -9" : "power cut");
  remains_ = std::make_unique<test::MemoryFiles>(*files_);
  remains_->crash(crash_, machine_.chance.below(UINT64_MAX));
  machine_.kill();
  for (const auto& [name, durability] : filters_) {
    const bool was_synced = name == "default" && settings_.persistence == "sync" &&
                            !history_.has_trouble({durability.up_to, history_.now});
    if (crash_ != Crash::keep && !was_synced)
      history_.losses.push_back({name, durability.up_to, {history_.now, history_.now}});
  }
  history_.add_trouble(1ns);
}

void Disk::note_what_is_durable() {
  for (auto& [name, durability] : filters_) {
    const bool is_loaded = machine_.filters != nullptr && machine_.filters->find(name) != nullptr;
    durability.loaded = is_loaded ? std::min(durability.loaded, history_.now) : never;
    const Moment earlier =
        history_.now.after(name == "default" && settings_.persistence == "snapshot" ? -3s : -1s);
    if (durability.loaded < earlier && !history_.has_trouble({earlier, history_.now}))
      durability.up_to = earlier;
  }
}

void Disk::end_run(bool stopped_cleanly) {
  if (remains_) install(std::move(remains_));
  const Span now{history_.now, history_.now};
  const Moment durable = filters_["default"].up_to;
  if (settings_.persistence == "snapshot" && !stopped_cleanly)
    history_.losses.push_back({"default", durable, now});
  // To the next start, a step that is not on disk yet looks like downtime.
  const bool may_miss_step =
      last_step_forward_ && (last_step_forward_ >= durable || settings_.persistence == "snapshot");
  if (may_miss_step && settings_.terms.window > 0s) history_.losses.push_back({"default", {}, now});
  for (auto& [name, durability] : filters_) durability.loaded = never;
}

}  // namespace dedupd::simulation
