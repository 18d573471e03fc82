#include "simulation/world.hpp"

#include <csignal>

#include "net/server.hpp"

namespace dedupd::simulation {
namespace {

using namespace std::chrono_literals;
using Tasks = Machine::Tasks;

constexpr std::uint64_t storm_turns = 5000;
constexpr std::uint64_t most_turns = 40 * storm_turns;

}  // namespace

World::World(std::uint64_t seed, const std::string& folder)
    : machine_(seed),
      chance_(machine_.chance),
      scene_{chance_, history_, folder},
      sinks_{SocketSink(scene_, "first"), SocketSink(scene_, "second")},
      file_(scene_),
      settings_(chance_, folder,
                {sinks_[0].address(), sinks_[0].address(), sinks_[1].address(), file_.address()}),
      disk_(machine_, history_, settings_),
      most_clients_(chance_.among({2, 6, 14})),
      turns_between_clients_(chance_.among({8, 25, 60})),
      turns_between_mischief_(chance_.among({100, 300, 800})),
      has_administrators_(chance_.one_in(2)) {
  machine_.turn = [this](Tasks tasks) { turn(tasks); };
  choose_mischief();
}

/// Each seed has only some kinds, since one kind can hide what another would show.
void World::choose_mischief() {
  const auto reload = [this] {
    history_.note("reload");
    settings_.edit();
    machine_.signal(SIGHUP);
  };
  const std::vector<Callback> all{
      [this] { disk_.crash(Disk::Crash::keep); },
      [this] { disk_.crash(chance_.among({Disk::Crash::drop, Disk::Crash::garble})); },
      [this] { disk_.fail_for_a_while(); },
      [this] { disk_.step_wall_clock(); },
      [this] { sinks_.at(chance_.below(sinks_.size())).misbehave(); },
      [this] { stop(); },
      reload};
  std::ranges::copy_if(all, std::back_inserter(mischief_), [&](const auto&) { return chance_.one_in(2); });
}

/// Often one deed follows another with no traffic between them, which would mend what the first has left.
void World::make_mischief() {
  lull_end_.reset();
  if (mischief_.empty()) return;
  mischief_[chance_.below(mischief_.size())]();
  if (chance_.one_in(3)) lull_end_ = history_.now.after(chance_.up_to(3s));
}

void World::stop() {
  if (chance_.one_in(2)) std::ranges::for_each(sinks_, &SocketSink::misbehave);
  history_.note("stop");
  is_stopping_ = true;
  history_.add_trouble(1ns);
  machine_.signal(SIGTERM);
}

void World::run() {
  for (run_daemon(); phase_ != Phase::over; run_daemon()) stay_down();
  check_promises(history_, settings_.terms);
}

void World::run_daemon() {
  settings_.mend();
  machine_.is_killed = is_stopping_ = false;
  bool stopped_cleanly = false;
  try {
    net::Server([this] { return settings_.read(); }, machine_.clock, disk_.files()).run();
    stopped_cleanly = !machine_.is_killed;
  } catch (const IoError& error) {
    history_.note("exit with an I/O error");
    if (!history_.has_trouble({history_.now.after(1ms)})) throw Violation(error.what());
  } catch (const Killed&) {
    history_.note("killed while serving");
  }
  history_.add_trouble(1ns);
  step_sinks();
  disk_.end_run(stopped_cleanly);
  for (Loss& loss : history_.losses) {
    if (loss.when.from < never) loss.when.to = std::min(loss.when.to, history_.now);
  }
  // A stop takes in all that its kernel has, and delivers it now or after the next start.
  for (Use* use : std::exchange(sent_blindly_, {})) {
    if (stopped_cleanly && use->answer == Answer::none) use->answer = Answer::seen;
  }
}

void World::stay_down() {
  ++history_.now.turn;
  pass(chance_.up_to(chance_.among<Duration>({1ms, 1s, 20s})));
  if (chance_.one_in(4)) machine_.clock.reboot();
  history_.add_trouble(1ns);
}

void World::turn(Tasks tasks) {
  if (++history_.now.turn > most_turns) throw Violation("it never came to rest");
  if (chance_.one_in(3)) {
    step_a_client();
  } else if (machine_.run_a_task(tasks)) {
    step_sinks();
  } else if (tasks == Tasks::all && chance_.one_in(4)) {
    // Only while the daemon is idle, so that it has never an excuse to be late.
    pass(std::min(chance_.up_to(chance_.among<Duration>({2ms, 50ms, 1s})), machine_.time_to_upkeep()));
    step_sinks();
  }
  if (!machine_.is_killed) move_on();
}

void World::move_on() {
  switch (phase_) {
    case Phase::storm:
      if (!lull_end_ && clients_.size() < most_clients_ && chance_.one_in(turns_between_clients_))
        add_a_client();
      if (lull_end_ ? history_.now >= *lull_end_ : chance_.one_in(turns_between_mischief_)) make_mischief();
      if (history_.now.turn < storm_turns || lull_end_ || machine_.is_killed) return;
      history_.note("calm");
      phase_ = Phase::calm;
      scene_.is_calm = true;
      calm_since_ = history_.now;
      disk_.heal();
      settings_.complete();
      return machine_.signal(SIGHUP);
    case Phase::calm:
      if (!clients_.empty() || is_stopping_ || history_.has_trouble({history_.now}))
        calm_since_ = history_.now;
      if (history_.now < calm_since_.after(2s)) return;
      phase_ = Phase::audit;
      return clients_.push_back(make_auditor(scene_));
    case Phase::audit:
      if (!clients_.empty()) return;
      phase_ = Phase::over;
      return machine_.signal(SIGTERM);
    case Phase::over: return;
  }
}

void World::add_a_client() {
  clients_.push_back(
      chance_.one_in(2)
          ? make_asker(scene_, has_administrators_ && chance_.one_in(8))
          : make_shipper(scene_, chance_.among({Route::lines, Route::http, Route::echo}), sent_blindly_));
}

void World::step_a_client() {
  if (clients_.empty() || lull_end_) return;
  const auto client = clients_.begin() + static_cast<std::ptrdiff_t>(chance_.below(clients_.size()));
  if (!(*client)->step()) clients_.erase(client);
}

void World::step_sinks() {
  for (SocketSink& sink : sinks_) sink.step();
  file_.step();
}

void World::pass(Duration time) {
  machine_.clock.pass(time);
  history_.now.time += time;
  if (is_stopping_)
    history_.troubles.back().to = std::max(history_.troubles.back().to, history_.now.after(1ns));
  disk_.note_what_is_durable();
}

}  // namespace dedupd::simulation
