#include "net/dispatcher.hpp"

#include <algorithm>
#include <utility>

namespace dedupd::net {
namespace {

// From here on, a journal write of its own is a small part of a request's cost.
constexpr std::size_t large_request = 128;

bool waits_for_disk(const engine::Filter& filter) {
  return filter.options().persistence == store::Persistence::sync;
}

}  // namespace

bool Dispatcher::decide(const std::shared_ptr<engine::Filter>& filter, engine::Request& request,
                        bool has_company, Callback done) {
  if (waits_for_disk(*filter)) {
    synced_.push_back({filter, &request, std::move(done)});
    if (!std::exchange(is_syncing_, true)) loop_.post([this] { run_synced(); });
    return false;
  }
  if (!has_company || request.events.size() >= large_request) {
    filter->decide(request);
    return true;
  }
  if (quick_.empty()) loop_.post([this] { run_quick(); });
  quick_.push_back({filter, &request, std::move(done)});
  return false;
}

bool Dispatcher::run(const engine::Filter& filter, Callback work, Callback done) {
  if (waits_for_disk(filter)) {
    disk_.run(std::move(work), std::move(done));
    return false;
  }
  work();
  return true;
}

void Dispatcher::decide_all(Jobs& jobs) {
  const auto by_filter = [](const Job& a, const Job& b) {
    return a.filter != b.filter && a.filter->options().name < b.filter->options().name;
  };
  if (!std::ranges::is_sorted(jobs, by_filter)) std::ranges::stable_sort(jobs, by_filter);
  std::vector<engine::Request*> requests;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    requests.push_back(jobs[i].request);
    if (i + 1 < jobs.size() && jobs[i + 1].filter == jobs[i].filter) continue;
    jobs[i].filter->decide(requests);
    requests.clear();
  }
}

void Dispatcher::run_quick() {
  Jobs jobs = std::exchange(quick_, {});
  decide_all(jobs);
  for (const Job& job : jobs) job.done();
}

void Dispatcher::run_synced() {
  is_syncing_ = !synced_.empty();
  if (!is_syncing_) return;
  const auto jobs = std::make_shared<Jobs>(std::exchange(synced_, {}));
  disk_.run([jobs] { decide_all(*jobs); },
            [this, jobs] {
              run_synced();
              for (const Job& job : *jobs) job.done();
            });
}

}  // namespace dedupd::net
