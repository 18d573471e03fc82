#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/filter.hpp"

namespace dedupd::engine {

/// The filters of a process, by name. Thread-safe.
class FilterSet {
 public:
  void add(std::shared_ptr<Filter> filter);
  void remove(const std::string& name);
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Filter> find(std::string_view name) const;
  [[nodiscard]] std::vector<std::shared_ptr<Filter>> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Filter>, std::less<>> filters_;
};

}  // namespace dedupd::engine
