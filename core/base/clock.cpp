#include "base/clock.hpp"

#include <ctime>

namespace dedupd {
namespace {

Duration read_clock(clockid_t id) {
  timespec time{};
  clock_gettime(id, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Duration steady() const override { return read_clock(CLOCK_BOOTTIME); }
  [[nodiscard]] Duration wall() const override { return read_clock(CLOCK_REALTIME); }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace dedupd
