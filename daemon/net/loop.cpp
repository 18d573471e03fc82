#include <future>
#include <utility>

#include "net/asio.hpp"

// After net/asio.hpp, which prepares for them.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

namespace dedupd::net {

Loop::Loop() : context_(std::make_unique<Context>()) {}
Loop::~Loop() = default;

void Loop::run_until(const std::function<bool()>& done) {
  const auto keep_waiting = asio::make_work_guard(context_->io);
  context_->io.restart();
  while (!done()) context_->io.run_one();
}

void Loop::post(Callback callback) {
  asio::post(context_->io, std::move(callback));
}

void Loop::call(const Callback& action) {
  auto task = std::make_shared<std::packaged_task<void()>>(action);
  std::future<void> result = task->get_future();
  post([task] { (*task)(); });
  result.get();
}

struct Timer::State {
  asio::steady_timer timer;
  Callback callback;
  std::uint64_t round = 0;  ///< A wait that has already fired cannot be cancelled, only recognised as old.
};

Timer::Timer(Loop& loop) : loop_(loop) {}
Timer::~Timer() = default;

void Timer::start(Duration delay, Callback callback) {
  if (!state_) state_ = std::make_shared<State>(State{asio::steady_timer(loop_.context().io), {}});
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_), round = ++state_->round](const ErrorNumber&) {
    const std::shared_ptr<State> state = weak.lock();
    if (state && state->round == round) std::exchange(state->callback, nullptr)();
  });
}

void Timer::cancel() {
  if (!is_running()) return;
  ++state_->round;
  state_->callback = nullptr;
  state_->timer.cancel();
}

bool Timer::is_running() const {
  return state_ && state_->callback;
}

struct Signals::State : std::enable_shared_from_this<State> {
  State(Loop& loop, std::function<void(int)> on_signal)
      : set(loop.context().io), handler(std::move(on_signal)) {}

  void wait() {
    set.async_wait([weak = weak_from_this()](const ErrorNumber& error, int number) {
      const std::shared_ptr<State> state = weak.lock();
      if (error || !state) return;
      state->handler(number);
      state->wait();
    });
  }

  asio::signal_set set;
  std::function<void(int)> handler;
};

Signals::Signals(Loop& loop, std::initializer_list<int> numbers, std::function<void(int)> handler)
    : state_(std::make_shared<State>(loop, std::move(handler))) {
  for (const int number : numbers) state_->set.add(number);
  state_->wait();
}

Signals::~Signals() = default;

struct Background::State {
  asio::thread_pool thread{1};
  std::size_t jobs = 0;
};

Background::Background(Loop& loop) : loop_(loop) {}

Background::~Background() {
  if (state_) state_->thread.join();
}

void Background::run(Callback work, Callback done) {
  if (!state_) state_ = std::make_shared<State>();
  ++state_->jobs;
  auto job = std::make_shared<std::pair<Callback, Callback>>(std::move(work), std::move(done));
  asio::post(state_->thread, [&loop = loop_, weak = std::weak_ptr(state_), job = std::move(job)]() mutable {
    job->first();
    loop.post([weak, job = std::move(job)] {
      const std::shared_ptr<State> state = weak.lock();
      if (!state) return;
      --state->jobs;
      if (job->second) job->second();
    });
  });
}

bool Background::is_idle() const {
  return !state_ || state_->jobs == 0;
}

}  // namespace dedupd::net
