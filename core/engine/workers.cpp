#include "engine/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <vector>

#ifdef DEDUPD_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace dedupd::engine {
namespace {

/// One of TBB's hand-offs between threads. The packaged library is not instrumented, so ThreadSanitizer has
/// to be told of them; it checks the tasks, but not this file.
struct HandOff {
  /// What its tasks did happens before the end of its scope, even if one of them threw.
  ~HandOff() { take(); }

  template <class Work>
  void during(Work work) {
    take();
    const std::unique_ptr<HandOff, void (*)(HandOff*)> afterwards(this, [](HandOff* self) { self->give(); });
    work();
  }
#ifdef DEDUPD_THREAD_SANITIZER
  void give() { __tsan_release(this); }
  void take() { __tsan_acquire(this); }
#else
  void give() {}
  void take() {}
#endif
};

}  // namespace

struct Workers::Arena {
  explicit Arena(unsigned threads)
      : limit(tbb::global_control::max_allowed_parallelism, threads), arena(static_cast<int>(threads)) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

Workers::Workers(unsigned threads) : threads_(threads), arena_(std::make_unique<Arena>(threads)) {}
Workers::~Workers() = default;

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1 || threads_ == 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  HandOff start;
  HandOff end;
  const auto run = [&](std::size_t i) {
    start.take();
    task(i);
    end.give();
  };
  start.give();
  arena_->arena.execute([&] {
    // Without isolation a waiting caller could pick up other work that wants the mutex it holds.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner()); });
  });
}

void Workers::pipeline(std::size_t slots, const Stages& stages) {
  std::size_t produced = 0;
  std::vector<HandOff> of_slot(slots);
  HandOff producers;
  HandOff consumers;
  const auto in_turn = [&](HandOff& stage, std::size_t slot, auto work) {
    stage.during([&] { of_slot[slot].during([&] { work(slot); }); });
    return slot;
  };
  const auto produce = [&](tbb::flow_control& control) {
    return in_turn(producers, produced++ % slots, [&](std::size_t slot) {
      if (!stages.produce(slot)) control.stop();
    });
  };
  const auto transform = [&](std::size_t slot) {
    return in_turn(of_slot[slot], slot, std::cref(stages.transform));
  };
  const auto consume = [&](std::size_t slot) { in_turn(consumers, slot, std::cref(stages.consume)); };
  producers.give();
  using enum tbb::filter_mode;
  arena_->arena.execute([&] {
    tbb::parallel_pipeline(slots, tbb::make_filter<void, std::size_t>(serial_in_order, produce) &
                                      tbb::make_filter<std::size_t, std::size_t>(parallel, transform) &
                                      tbb::make_filter<std::size_t, void>(serial_in_order, consume));
  });
}

}  // namespace dedupd::engine
