#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "base/clock.hpp"

namespace dedupd::net {

using Callback = std::function<void()>;

/// The Asio event loop. Everything in `net` lives on the thread that runs it, and no callback that was given
/// to a timer or socket is called once that is destroyed.
class Loop {
 public:
  struct Context;

  Loop();
  ~Loop();

  /// Handles events until `done` holds.
  void run_until(const std::function<bool()>& done);

  /// Safe from any thread.
  void post(Callback callback);

  /// For another thread: waits until the loop has run `action`, and throws what that threw.
  void call(const Callback& action);

  [[nodiscard]] Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

class Timer {
 public:
  explicit Timer(Loop& loop);
  ~Timer();

  /// Replaces the callback that was waiting, if any.
  void start(Duration delay, Callback callback);
  void cancel();
  [[nodiscard]] bool is_running() const;

 private:
  struct State;
  Loop& loop_;
  std::shared_ptr<State> state_;
};

class Signals {
 public:
  Signals(Loop& loop, std::initializer_list<int> numbers, std::function<void(int)> handler);
  ~Signals();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A thread for work that waits on a disk, done in the order given. Destruction finishes the work.
class Background {
 public:
  explicit Background(Loop& loop);
  ~Background();

  /// `done` is called, and both are destroyed, on the loop.
  void run(Callback work, Callback done);
  [[nodiscard]] bool is_idle() const;

 private:
  struct State;
  Loop& loop_;
  std::shared_ptr<State> state_;
};

}  // namespace dedupd::net
