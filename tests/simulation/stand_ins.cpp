// The four source files of the daemon that bring in threads, real time and randomness: loop.cpp,
// readiness.cpp, upkeep.cpp and secret.cpp. The linker takes these instead, and all the rest as it is.

#include <fcntl.h>
#include <sys/socket.h>

#include <exception>
#include <utility>

#include "engine/upkeep.hpp"
#include "key/secret.hpp"
#include "net/readiness.hpp"
#include "simulation/machine.hpp"

namespace dedupd {
namespace {

using simulation::Machine;

Machine& machine() {
  return Machine::current();
}

}  // namespace

key::Secret key::Secret::random() {
  Secret secret;
  for (std::uint8_t& byte : secret.bytes) byte = static_cast<std::uint8_t>(machine().chance.below(256));
  return secret;
}

engine::Upkeep::Upkeep(const FilterSet& filters) {
  machine().filters = &filters;
  machine().next_tick = machine().next_save = machine().clock.steady() + interval;
}

engine::Upkeep::~Upkeep() {
  machine().filters = nullptr;
}

namespace net {

struct Loop::Context {};

Loop::Loop() = default;

Loop::~Loop() {
  machine().posted.clear();
}

void Loop::run_until(const std::function<bool()>& done) {
  while (!machine().is_killed && !done()) machine().turn(Machine::Tasks::all);
  if (machine().is_killed) throw simulation::Killed();
}

void Loop::post(Callback callback) {
  machine().posted.push_back(std::move(callback));
}

void Loop::call(const Callback& action) {
  while (!machine().is_killed && !machine().chance.one_in(8)) machine().turn(Machine::Tasks::beside_a_save);
  action();
}

struct Timer::State : simulation::Alarm {};

Timer::Timer(Loop& loop) : loop_(loop), state_(std::make_shared<State>()) {
  machine().alarms.push_back(state_);
}

Timer::~Timer() = default;

void Timer::start(Duration delay, Callback callback) {
  state_->due = machine().clock.steady() + delay;
  state_->callback = std::move(callback);
}

void Timer::cancel() {
  state_->callback = nullptr;
}

bool Timer::is_running() const {
  return state_->callback != nullptr;
}

Signals::Signals(Loop& /*loop*/, std::initializer_list<int> /*numbers*/, std::function<void(int)> handler) {
  machine().on_signal = std::move(handler);
}

Signals::~Signals() {
  machine().on_signal = nullptr;
}

struct Background::State : simulation::Thread {
  std::size_t unfinished = 0;
};

Background::Background(Loop& loop) : loop_(loop), state_(std::make_shared<State>()) {
  // The dispatcher's comes first.
  state_->may_interrupt_a_save =
      std::ranges::all_of(machine().threads, &std::weak_ptr<simulation::Thread>::expired);
  machine().threads.push_back(state_);
}

Background::~Background() {
  for (const Callback& job : state_->jobs) {
    if (!machine().is_killed && std::uncaught_exceptions() == 0) job();
  }
}

void Background::run(Callback work, Callback done) {
  ++state_->unfinished;
  state_->jobs.emplace_back([weak = std::weak_ptr(state_), work = std::move(work), done = std::move(done)] {
    work();
    machine().posted.emplace_back([weak, done] {
      if (weak.expired()) return;
      --weak.lock()->unfinished;
      if (done) done();
    });
  });
}

bool Background::is_idle() const {
  return state_->unfinished == 0;
}

struct Readiness::State : simulation::Watch {};

Readiness::Readiness(Loop& /*loop*/, Descriptor socket)
    : descriptor_(socket.get()), state_(std::make_shared<State>()) {
  state_->socket = std::move(socket);
  ::fcntl(descriptor_, F_SETFL, O_NONBLOCK);
  const int least = 0;  // So that a few events fill it.
  if (machine().chance.one_in(2)) ::setsockopt(descriptor_, SOL_SOCKET, SO_SNDBUF, &least, sizeof least);
  if (machine().is_killed) ::shutdown(descriptor_, SHUT_RDWR);
  machine().watches.push_back(state_);
}

Readiness::~Readiness() {
  state_->hang_up();
}

void Readiness::when_readable(Callback callback) {
  state_->reader = std::move(callback);
}

void Readiness::when_writable(Callback callback) {
  state_->writer = std::move(callback);
}

}  // namespace net
}  // namespace dedupd
