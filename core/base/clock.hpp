#pragma once

#include <chrono>

namespace dedupd {

using Duration = std::chrono::nanoseconds;

/// The source of time for windows and time-outs. Safe to call from any thread.
class Clock {
 public:
  virtual ~Clock() = default;
  /// Time since an arbitrary start. It never steps, and runs on through a suspend.
  [[nodiscard]] virtual Duration steady() const = 0;
  /// Time since 1970. It may step either way.
  [[nodiscard]] virtual Duration wall() const = 0;
};

const Clock& system_clock();

inline std::int64_t in_milliseconds(Duration duration) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
}

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace dedupd
