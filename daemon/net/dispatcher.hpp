#pragma once

#include <memory>
#include <vector>

#include "engine/filter.hpp"
#include "net/loop.hpp"

namespace dedupd::net {

/// Takes the connections' requests to their filters. Small ones that arrive together share a journal write.
/// Those of `persistence = sync` go to a thread of their own and share a sync, so the loop never waits for
/// one.
class Dispatcher {
 public:
  explicit Dispatcher(Loop& loop) : loop_(loop), disk_(loop) {}

  /// True if the request is decided already. Otherwise `done` is called later, and must keep it alive.
  bool decide(const std::shared_ptr<engine::Filter>& filter, engine::Request& request, bool has_company,
              Callback done);

  /// For a commit and the like; those for one filter are done in order. True if it is done already, and
  /// `done` will not be called.
  bool run(const engine::Filter& filter, Callback work, Callback done);

  [[nodiscard]] bool is_idle() const { return quick_.empty() && synced_.empty() && disk_.is_idle(); }

 private:
  struct Job {
    std::shared_ptr<engine::Filter> filter;
    engine::Request* request;
    Callback done;
  };
  using Jobs = std::vector<Job>;

  static void decide_all(Jobs& jobs);
  void run_quick();
  void run_synced();

  Loop& loop_;
  Jobs quick_;
  Jobs synced_;
  bool is_syncing_ = false;
  Background disk_;
};

}  // namespace dedupd::net
