#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "engine/filter.hpp"

namespace dedupd::kafka {

/// A partition's filter: the keys of its changelog up to an offset, perhaps cached on disk.
class Partition {
 public:
  /// A cache that is damaged, or ahead of `changelog_end`, is dropped.
  Partition(const engine::FilterOptions& options, engine::Environment& environment,
            std::int64_t changelog_end);

  [[nodiscard]] const std::shared_ptr<engine::Filter>& filter() const { return filter_; }

  /// Windows run on the changelog's timestamps, so that a rebuild forgets each key when its first owner would
  /// have.
  void move_time_to(Duration wall_time) { clock_->now = std::max(time(), wall_time); }
  [[nodiscard]] Duration time() const { return clock_->now; }

  /// Takes the value of a changelog record.
  void replay(std::string_view value);

  /// Takes the outcome of recording keys that are in the changelog.
  void note(Fault recording) { is_whole_ = is_whole_ && recording == Fault::none; }
  /// False once it has had no room for some. It is then never cached, and has to be built again.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// Where to read the changelog from. To be raised only after the keys before it are in the filter.
  std::atomic<std::int64_t> next_offset = 0;

  /// Brings the cache up to date. Safe from another thread, one call at a time.
  void save();

 private:
  struct LogClock final : Clock {
    [[nodiscard]] Duration steady() const override { return now; }
    [[nodiscard]] Duration wall() const override { return now; }
    std::atomic<Duration> now{};
  };

  void open(const engine::FilterOptions& options, std::int64_t changelog_end);

  engine::Environment& environment_;
  std::shared_ptr<LogClock> clock_ = std::make_shared<LogClock>();
  std::shared_ptr<engine::Filter> filter_;
  std::int64_t saved_offset_ = 0;
  std::atomic<bool> is_whole_ = true;
};

}  // namespace dedupd::kafka
