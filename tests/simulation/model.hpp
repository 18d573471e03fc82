#pragma once

#include "simulation/history.hpp"

namespace dedupd::simulation {

/// The settings of the filter `default` that the promises depend on. The filter `extra` has neither.
struct Terms {
  Duration window{};
  bool may_be_full = false;
};

/// Holds every answer against an exact set of keys. It allows any order of events that overlap in time, and
/// no error that the promises do not name. Throws Violation.
void check_promises(const History& history, const Terms& terms);

}  // namespace dedupd::simulation
