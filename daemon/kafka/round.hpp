#pragma once

#include <vector>

#include "engine/tally.hpp"
#include "kafka/partition_set.hpp"
#include "kafka/session.hpp"

namespace dedupd::kafka {

/// Turns gathered records into one transaction: claim, write events, keys and offsets, commit, and only then
/// set bits.
class Round {
 public:
  Round(const config::MemberOptions& options, const Group& group, engine::Workers& workers,
        PartitionSet& partitions, Progress& progress);

  /// Returns the offsets that it committed. After a Setback, nothing is remembered.
  Partitions run(Session& session, const std::vector<Message>& records);

 private:
  struct Share;
  void read_keys(const std::vector<Message>& records);
  [[nodiscard]] bool needs_routing(const rd_kafka_message_t& record) const;
  void judge(std::map<int, Share>& shares, const std::vector<Message>& records);
  void write_events(Session& session, const std::vector<Message>& records);
  void write_keys(Session& session, int number, Share& share);

  const config::MemberOptions& options_;
  const Group& group_;
  engine::Workers& workers_;
  PartitionSet& partitions_;
  Progress& progress_;
  key::KeyScheme scheme_;
  engine::Tally tally_;
  std::vector<engine::Event> events_;          ///< One for each record.
  std::vector<std::int64_t> written_offsets_;  ///< By partition. They outlast a failed transaction's reports.
};

}  // namespace dedupd::kafka
