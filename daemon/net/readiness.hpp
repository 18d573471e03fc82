#pragma once

#include <memory>

#include "base/descriptor.hpp"
#include "net/loop.hpp"

namespace dedupd::net {

/// Owns a socket, makes it non-blocking, and has the loop say when it is ready.
class Readiness {
 public:
  Readiness(Loop& loop, Descriptor socket);
  ~Readiness();

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Each replaces the callback that was waiting for the same thing. An error counts as ready.
  void when_readable(Callback callback);
  void when_writable(Callback callback);

 private:
  struct State;
  int descriptor_;
  std::shared_ptr<State> state_;
};

}  // namespace dedupd::net
