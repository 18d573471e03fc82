#pragma once

#include <functional>

#include "base/budget.hpp"
#include "base/clock.hpp"
#include "engine/workers.hpp"
#include "store/file_system.hpp"

namespace dedupd::engine {

/// What the filters of a process share. It must outlive them.
struct Environment {
  const Clock& clock;
  store::FileSystem& files;
  Workers workers;
  Budget array_memory;
  Budget buffer_memory;  ///< Claims too.
  /// Called about once a second, from any thread, while a load or save is getting on.
  std::function<void()> on_progress = [] {};
};

}  // namespace dedupd::engine
