#include "engine/filter_set.hpp"

namespace dedupd::engine {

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

}  // namespace dedupd::engine
