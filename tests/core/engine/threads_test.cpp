// All that may touch one filter at once. It means most under ThreadSanitizer.

#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "support/catch.hpp"
#include "support/rig.hpp"

namespace dedupd::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t batches = 30;
constexpr std::size_t batch_keys = 6000;  // Enough for the workers to share.

/// Sends every batch, and counts each key's `new`.
void send_all(const std::shared_ptr<engine::Filter>& filter, engine::Workers& workers, bool claims,
              std::vector<std::atomic<int>>& news) {
  engine::Claimant claimant(filter);
  for (std::size_t first = 0; first < news.size(); first += batch_keys) {
    std::string lines;
    for (std::size_t key = first; key < first + batch_keys; ++key)
      lines += fmt::format("{{\"id\":{}}}\n", key);
    engine::Batch batch;
    batch.parse(lines, {.scheme = &filter->scheme(), .max_line = 100}, &workers);
    engine::Request request{batch.events(), claims ? &claimant : nullptr};
    filter->decide(request);
    if (claimant.take().commit() != Fault::none) return;
    for (const engine::Event& event : batch.events())
      news[first + event.line] += event.is(engine::Verdict::fresh) ? 1 : 0;
  }
}

}  // namespace

TEST_CASE("Senders on several threads get one `new` a key, while the filter grows and is saved", "[engine]") {
  const bool claims = GENERATE(false, true);
  engine::FilterOptions options = sized(0);
  // Arrays with several regions, and the classic layout, are written by several workers at once.
  options.shape = GENERATE(filter::Shape{.capacity = 300'000, .error_rate = 1e-12},
                           filter::Shape{.m = 2'000'000, .k = 40});
  options.persistence = store::Persistence::journal;
  options.folder = std::filesystem::temp_directory_path() / fmt::format("dedupd-threads-{}", ::getpid());
  const FakeClock clock;
  engine::Environment environment{clock, store::posix_file_system(), engine::Workers(4), Budget(1U << 30U),
                                  Budget(1U << 30U)};
  auto filter = std::make_shared<engine::Filter>(options, environment);
  std::vector<std::atomic<int>> news(batches * batch_keys);
  {
    const auto again_and_again = [](auto job) {
      return std::jthread([job](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) job();
      });
    };
    const std::array helpers{again_and_again([&] { filter->tick(); }),
                             again_and_again([&] { filter->save(); }),
                             again_and_again([&] { filter->stats(); })};
    std::array<std::jthread, 3> senders;
    for (std::jthread& sender : senders)
      sender = std::jthread([&] { send_all(filter, environment.workers, claims, news); });
  }
  CHECK(std::ranges::all_of(news, [](const auto& count) { return count == 1; }));

  filter.reset();
  filter = std::make_shared<engine::Filter>(options, environment);
  CHECK(filter->stats().keys == news.size());
  send_all(filter, environment.workers, false, news);
  CHECK(std::ranges::all_of(news, [](const auto& count) { return count == 1; }));
  std::filesystem::remove_all(options.folder);
}

}  // namespace dedupd::test
