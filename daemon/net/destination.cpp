#include "net/destination.hpp"

#include <spdlog/spdlog.h>

#include <utility>

namespace dedupd::net {

void Destination::report(Loop& loop, const std::string& failure) {
  if (away_ && failure.empty()) spdlog::info("{} is back", name_);
  if (!away_ && !failure.empty())
    spdlog::warn("{} is away ({}); its senders wait until it is back", name_, failure);
  away_ = !failure.empty();
  wake_waiters(loop);
}

void Destination::wake_waiters(Loop& loop) {
  for (Callback& waiter : std::exchange(waiters_, {})) loop.post(std::move(waiter));
}

}  // namespace dedupd::net
