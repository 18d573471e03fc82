#include "simulation/machine.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <utility>

#include "engine/upkeep.hpp"

namespace dedupd::simulation {
namespace {

Machine* the_machine = nullptr;

/// Plain pointers, since a task may destroy its own owner.
template <class Item>
std::vector<Item*> living(std::vector<std::weak_ptr<Item>>& all) {
  std::erase_if(all, [](const auto& weak) { return weak.expired(); });
  std::vector<Item*> items;
  for (const auto& weak : all) items.push_back(weak.lock().get());
  return items;
}

Callback firing(Callback& callback) {
  return [&callback] { std::exchange(callback, nullptr)(); };
}

void run_first(std::deque<Callback>& queue) {
  const Callback first = std::move(queue.front());
  queue.pop_front();
  first();
}

}  // namespace

void Watch::hang_up() const {
  linger setting{};
  socklen_t length = sizeof setting;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &setting, &length);
  const int room = 1 << 20;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  if (setting.l_onoff != 0) ::send(socket.get(), &reset_mark, 1, MSG_NOSIGNAL);
  ::shutdown(socket.get(), SHUT_RDWR);
}

Machine::Machine(std::uint64_t seed) : chance(seed) {
  the_machine = this;
}

Machine::~Machine() {
  the_machine = nullptr;
}

Machine& Machine::current() {
  return *the_machine;
}

void Machine::find_ready_sockets(Ready& ready) {
  std::vector<pollfd> wanted;
  std::vector<Callback*> waiters;
  for (Watch* watch : living(watches)) {
    for (const auto& [event, waiter] : {std::pair{POLLIN, &watch->reader}, {POLLOUT, &watch->writer}}) {
      if (!*waiter) continue;
      wanted.push_back({watch->socket.get(), static_cast<short>(event), 0});
      waiters.push_back(waiter);
    }
  }
  ::poll(wanted.data(), wanted.size(), 0);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].revents != 0) ready.push_back(firing(*waiters[i]));
  }
}

void Machine::find_ready_threads(Ready& ready, Tasks tasks) {
  for (Thread* thread : living(threads)) {
    if (!thread->jobs.empty() && (tasks == Tasks::all || thread->may_interrupt_a_save))
      ready.emplace_back([thread] { run_first(thread->jobs); });
  }
  if (tasks != Tasks::all || filters == nullptr) return;
  if (next_tick <= clock.steady()) ready.emplace_back([this] { keep_up(next_tick, &engine::Filter::tick); });
  if (next_save <= clock.steady())
    ready.emplace_back([this] { keep_up(next_save, &engine::Filter::save_if_due); });
}

bool Machine::run_a_task(Tasks tasks) {
  Ready ready;
  if (!posted.empty()) ready.emplace_back([this] { run_first(posted); });
  for (Alarm* alarm : living(alarms)) {
    if (alarm->callback && alarm->due <= clock.steady()) ready.push_back(firing(alarm->callback));
  }
  find_ready_sockets(ready);
  if (tasks != Tasks::of_the_loop) find_ready_threads(ready, tasks);
  if (ready.empty()) return false;
  ready[chance.below(ready.size())]();
  return true;
}

void Machine::keep_up(Duration& next, void (engine::Filter::*job)()) {
  next = clock.steady() + engine::Upkeep::interval;
  is_in_upkeep_ = true;
  try_each(filters->all(), job);
  is_in_upkeep_ = false;
}

void Machine::interrupt_disk_call(const std::string& call, const std::string& path) {
  // A journal is written under the filter's lock, and synced under its own.
  const bool is_journal = path.find("journal-") != std::string::npos;
  if (!is_in_upkeep_ || (is_journal && (call == "write" || call == "truncate"))) return;
  is_in_upkeep_ = false;
  for (std::uint64_t turns = chance.below(12); turns > 0 && !is_killed; --turns)
    turn(is_journal ? Tasks::of_the_loop : Tasks::beside_a_save);
  is_in_upkeep_ = true;
}

void Machine::kill() {
  is_killed = true;
  for (const Watch* watch : living(watches)) watch->hang_up();
}

void Machine::signal(int number) {
  if (on_signal) posted.emplace_back([this, number] { on_signal(number); });
}

Duration Machine::time_to_upkeep() const {
  return filters == nullptr ? engine::Upkeep::interval : std::min(next_tick, next_save) - clock.steady();
}

}  // namespace dedupd::simulation
