#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace dedupd::engine {

/// The TBB workers that all filters share. The thread that hands them work is one of them.
class Workers {
 public:
  explicit Workers(unsigned threads);
  ~Workers();

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Calls task(i) for each i below `count`, and returns when all have. The caller may hold a mutex.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

  /// Passes numbered slots through three stages until `produce` returns false. `produce` and `consume`
  /// take one slot at a time, in order; `transform` takes several at once. Exceptions reach the caller.
  struct Stages {
    std::function<bool(std::size_t slot)> produce;
    std::function<void(std::size_t slot)> transform;
    std::function<void(std::size_t slot)> consume;
  };
  void pipeline(std::size_t slots, const Stages& stages);

 private:
  struct Arena;
  unsigned threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace dedupd::engine
