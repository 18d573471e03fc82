#include "engine/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

namespace dedupd::engine {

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
  arena_->arena.execute([&] {
    // Without isolation a waiting caller could pick up other work that wants the mutex it holds.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner()); });
  });
}

void Workers::pipeline(std::size_t slots, const Stages& stages) {
  std::size_t produced = 0;
  const auto produce = [&](tbb::flow_control& control) {
    const std::size_t slot = produced++ % slots;
    if (!stages.produce(slot)) control.stop();
    return slot;
  };
  const auto transform = [&](std::size_t slot) {
    stages.transform(slot);
    return slot;
  };
  using enum tbb::filter_mode;
  arena_->arena.execute([&] {
    tbb::parallel_pipeline(slots, tbb::make_filter<void, std::size_t>(serial_in_order, produce) &
                                      tbb::make_filter<std::size_t, std::size_t>(parallel, transform) &
                                      tbb::make_filter<std::size_t, void>(serial_in_order, stages.consume));
  });
}

}  // namespace dedupd::engine
