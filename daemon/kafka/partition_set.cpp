#include "kafka/partition_set.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>

#include "base/text.hpp"
#include "config/checks.hpp"
#include "kafka/log_reader.hpp"

namespace dedupd::kafka {

using namespace std::chrono_literals;

PartitionSet::PartitionSet(const config::MemberOptions& options, const Group& group,
                           engine::Environment& environment, engine::FilterSet& filters, Progress& progress)
    : options_(options),
      group_(group),
      environment_(environment),
      filters_(filters),
      progress_(progress),
      wall_offset_(environment.clock.wall() - environment.clock.steady()),
      last_save_(now()) {
  config::check_memory({options_for(0)}, options.daemon.max_memory);
  if (options.filter.persistence != store::Persistence::none) lock_folder();
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  identity_ = fmt::format("dedupd.{}.{}.{}", options.kafka.group, host.data(), stable_tag());
}

PartitionSet::~PartitionSet() {
  drop_all_but({});
}

/// Random, since members on cloned machines share their host name and paths.
std::string PartitionSet::stable_tag() const {
  std::uint64_t tag = 0;
  if (!lock_ || !(std::ifstream(folder_ + "/member") >> tag)) {
    std::random_device random;
    tag = std::uniform_int_distribution<std::uint64_t>()(random);
    try {
      if (lock_) store::replace_file(environment_.files, folder_, "member", std::to_string(tag));
    } catch (const IoError& error) {
      spdlog::warn("{}", error.what());  // The next run is then a new member, which is only slower.
    }
  }
  return fmt::format("{:x}", tag);
}

void PartitionSet::lock_folder() {
  constexpr int most_members = 64;
  for (int number = 1; !lock_; ++number) {
    folder_ =
        fmt::format("{}/kafka.{}.{}/{}", options_.daemon.state_dir, options_.kafka.group, group_.id, number);
    try {
      lock_ = environment_.files.lock_folder(folder_);
    } catch (const IoError&) {
      if (number == most_members || !std::filesystem::is_directory(folder_)) throw;
    }
  }
  spdlog::info("caching filters in {}", printable(folder_));
}

engine::FilterOptions PartitionSet::options_for(int number) const {
  engine::FilterOptions options = options_.filter;
  options.name = "partition-" + std::to_string(number);
  options.folder = folder_ + "/" + options.name;
  options.warns_of_input = false;  // Events without the key never reach a partition.
  if (options.persistence != store::Persistence::none) options.persistence = store::Persistence::cache;
  const auto share = [&](std::uint64_t whole) { return (whole + group_.partitions - 1) / group_.partitions; };
  options.shape.m = share(options.shape.m);
  // Some partitions get more than the mean, which should not make them grow or refuse.
  const std::uint64_t keys = share(options.shape.capacity);
  options.shape.capacity = keys + static_cast<std::uint64_t>(5 * std::sqrt(keys));
  return options;
}

void PartitionSet::drop_all_but(const std::set<int>& numbers) {
  if (saving_.valid()) saving_.get();
  std::erase_if(partitions_, [&](const auto& entry) {
    if (numbers.contains(entry.first) && entry.second->is_whole()) return false;
    entry.second->save();
    filters_.remove(entry.second->filter()->options().name);
    return true;
  });
}

void PartitionSet::take_over(const std::set<int>& numbers, Admin& admin,
                             const std::function<void()>& check_stop) {
  drop_all_but(numbers);
  last_takeover_ = now();
  std::map<int, Stretch> unread;
  std::int64_t total = 0;
  for (const int number : numbers) {
    const auto [start, end] = admin.stretch_of(group_.changelog, number);
    if (!partitions_.contains(number)) {
      auto partition = std::make_unique<Partition>(options_for(number), environment_, end);
      filters_.add(partition->filter());
      partitions_[number] = std::move(partition);
    }
    at(number).next_offset = std::max(at(number).next_offset.load(), start);
    unread[number] = {at(number).next_offset, end};
    total += end - at(number).next_offset;
  }
  progress_.rebuild_remaining = total;
  const Duration start = now();
  const std::uint64_t keys_before = progress_.rebuilt_keys;
  const auto take = [&](const rd_kafka_message_t& record) {
    Partition& partition = at(record.partition);
    // A writer's clock may have been ahead, and its keys must not outlast their window for that.
    partition.move_time_to(
        std::min<Duration>(std::chrono::milliseconds(rd_kafka_message_timestamp(&record, nullptr)), now()));
    partition.replay(value_of(record));
    progress_.rebuilt_keys += record.len / sizeof(Fingerprint);
  };
  read_log(options_.kafka, group_.changelog, unread, take, [&](int number, std::int64_t offset) {
    check_stop();
    if (number < 0) return;
    total -= offset - at(number).next_offset.exchange(offset);
    progress_.rebuild_remaining = std::max<std::int64_t>(total, 0);
  });
  spdlog::info("owns the filters of partitions [{}]; read {} keys from the changelog in {}",
               fmt::join(numbers, ", "), progress_.rebuilt_keys - keys_before,
               format_duration(now() - start));
}

void PartitionSet::tend() {
  for (const auto& [number, partition] : partitions_) {
    partition->move_time_to(now());
    partition->filter()->tick();
  }
  if (now() - last_save_ < options_.filter.snapshot_interval ||
      (saving_.valid() && saving_.wait_for(0s) != std::future_status::ready))
    return;
  last_save_ = now();
  saving_ = std::async(std::launch::async, [this] { save_all(); });
}

void PartitionSet::save_all() {
  // A partition often comes back soon, as in a rolling restart.
  if (lock_ && (now() - last_takeover_) / 30 >= options_.filter.snapshot_interval) remove_unowned_caches();
  for (const auto& [number, partition] : partitions_) partition->save();
}

void PartitionSet::remove_unowned_caches() const {
  for (int number = 0; number < group_.partitions; ++number) {
    std::error_code ignored;
    if (!partitions_.contains(number)) std::filesystem::remove_all(options_for(number).folder, ignored);
  }
}

}  // namespace dedupd::kafka
