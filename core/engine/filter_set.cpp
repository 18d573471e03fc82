#include "engine/filter_set.hpp"

#include <condition_variable>

namespace dedupd::engine {
namespace {

using namespace std::chrono_literals;

std::jthread repeat(const FilterSet& filters, void (Filter::*job)()) {
  return std::jthread([&filters, job](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    auto next = std::chrono::steady_clock::now() + 400ms;
    while (!stopped.wait_until(lock, stop, next, [&] { return stop.stop_requested(); })) {
      next = std::chrono::steady_clock::now() + 400ms;
      try_each(filters.all(), job);
    }
  });
}

}  // namespace

void FilterSet::add(std::shared_ptr<Filter> filter) {
  const std::scoped_lock lock(mutex_);
  const std::string& name = filter->options().name;
  filters_[name] = std::move(filter);
}

void FilterSet::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  filters_.erase(name);
}

std::shared_ptr<Filter> FilterSet::find(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = filters_.find(name);
  return found == filters_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Filter>> FilterSet::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Filter>> all;
  all.reserve(filters_.size());
  for (const auto& [name, filter] : filters_) all.push_back(filter);
  return all;
}

Upkeep::Upkeep(const FilterSet& filters)
    : ticker_(repeat(filters, &Filter::tick)), saver_(repeat(filters, &Filter::save_if_due)) {}

}  // namespace dedupd::engine
