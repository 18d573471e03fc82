#include "engine/upkeep.hpp"

#include <condition_variable>

namespace dedupd::engine {
namespace {

std::jthread repeat(const FilterSet& filters, void (Filter::*job)()) {
  return std::jthread([&filters, job](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    auto next = std::chrono::steady_clock::now() + Upkeep::interval;
    while (!stopped.wait_until(lock, stop, next, [&] { return stop.stop_requested(); })) {
      next = std::chrono::steady_clock::now() + Upkeep::interval;
      try_each(filters.all(), job);
    }
  });
}

}  // namespace

Upkeep::Upkeep(const FilterSet& filters)
    : ticker_(repeat(filters, &Filter::tick)), saver_(repeat(filters, &Filter::save_if_due)) {}

Upkeep::~Upkeep() = default;

}  // namespace dedupd::engine
