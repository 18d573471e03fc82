#include "kafka/member.hpp"

#include <spdlog/spdlog.h>

#include <thread>

#include "base/backoff.hpp"
#include "kafka/round.hpp"

namespace dedupd::kafka {
namespace {

using namespace std::chrono_literals;

struct Stopped : std::exception {};

class Member {
 public:
  Member(const config::MemberOptions& options, engine::Environment& environment, Progress& progress,
         std::stop_token stop)
      : options_(options),
        environment_(environment),
        progress_(progress),
        stop_(std::move(stop)),
        admin_(options.kafka) {}

  void run(engine::FilterSet& filters) {
    if (!keep_trying([&] { group_ = set_up_group(options_, admin_, check_stop_); })) return;
    PartitionSet partitions(options_, group_, environment_, filters, progress_);
    Round round(options_, group_, environment_.workers, partitions, progress_);
    spdlog::info("group {}: from {} to {}, by the key {}; {} partitions", options_.kafka.group,
                 options_.kafka.from, options_.kafka.to, options_.filter.key.text(), group_.partitions);
    keep_trying([&] { work(partitions, round); });
  }

 private:
  /// False if a stop came first.
  bool keep_trying(const std::function<void()>& attempt) {
    for (;;) {
      try {
        check_stop_();
        attempt();
        return true;
      } catch (const Stopped&) {
        return false;
      } catch (const Setback& setback) {
        progress_.is_working = false;
        ++progress_.setbacks;
        spdlog::warn("{}; trying again", setback.what());
        for (Duration left = retry_delay_.next(); left > 0s && !stop_.stop_requested(); left -= 100ms)
          std::this_thread::sleep_for(100ms);
      }
    }
  }

  void work(PartitionSet& partitions, Round& round) {
    std::vector<std::string> topics{options_.kafka.from};
    if (!group_.routed.empty()) topics.push_back(group_.routed);
    Session session(
        {options_.kafka, topics, partitions.identity(), options_.daemon.transaction_timeout, check_stop_});
    for (Duration last_upkeep{}; !stop_.stop_requested();) {
      const std::vector<Message>& records = session.gather();
      if (const Partitions assigned = session.take_assignment()) {
        progress_.is_working = false;
        partitions.take_over(judged_among(assigned), admin_, check_stop_);
      }
      progress_.is_working = session.has_partitions();
      if (!records.empty()) {
        note_routed(round.run(session, records));
        retry_delay_.reset();
      }
      if (partitions.now() - last_upkeep < 500ms) continue;
      last_upkeep = partitions.now();
      publish_lag(session.lag());
      if (session.has_partitions()) partitions.tend();
      delete_routed(last_upkeep);
    }
  }

  [[nodiscard]] std::set<int> judged_among(const Partitions& assigned) const {
    std::set<int> numbers;
    for (const rd_kafka_topic_partition_t& partition : entries(assigned)) {
      if (partition.partition >= group_.partitions) {
        throw ConfigError(
            fmt::format("the topic {} has grown past the group's {} partitions; start a new group",
                        partition.topic, group_.partitions));
      }
      if (group_.routed.empty() || group_.routed == partition.topic) numbers.insert(partition.partition);
    }
    return numbers;
  }

  void publish_lag(const Partitions& lag) {
    const std::scoped_lock lock(progress_.mutex);
    progress_.lag.clear();
    for (const rd_kafka_topic_partition_t& partition : entries(lag))
      progress_.lag[{partition.topic, partition.partition}] = partition.offset;
  }

  void note_routed(const Partitions& committed) {
    for (const rd_kafka_topic_partition_t& partition : entries(committed)) {
      if (group_.routed == partition.topic) done_with_[partition.partition] = partition.offset;
    }
  }

  /// The routed topic has no retention of its own.
  void delete_routed(Duration now) {
    if (done_with_.empty() || now - last_deletion_ < 10s) return;
    last_deletion_ = now;
    const Partitions offsets = no_partitions();
    for (const auto& [number, offset] : done_with_)
      rd_kafka_topic_partition_list_add(offsets.get(), group_.routed.c_str(), number)->offset = offset;
    try {
      admin_.delete_before(offsets);
      done_with_.clear();
    } catch (const Setback& setback) {
      spdlog::warn("{}", setback.what());
    }
  }

  const config::MemberOptions& options_;
  engine::Environment& environment_;
  Progress& progress_;
  std::stop_token stop_;
  std::function<void()> check_stop_ = [this] {
    if (stop_.stop_requested()) throw Stopped();
  };
  Admin admin_;
  Group group_;
  Backoff retry_delay_{100ms, 30s};  ///< Each try is a rebalance for the whole group.
  std::map<int, std::int64_t> done_with_;
  Duration last_deletion_{};
};

}  // namespace

void run_member(const config::MemberOptions& options, engine::Environment& environment,
                engine::FilterSet& filters, Progress& progress, const std::stop_token& stop) {
  Member(options, environment, progress, stop).run(filters);
}

}  // namespace dedupd::kafka
