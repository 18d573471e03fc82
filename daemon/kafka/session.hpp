#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kafka/handle.hpp"

namespace dedupd::kafka {

/// A consumer in the group and a transactional producer. After a Setback it is thrown away: a new one starts
/// from the committed offsets, and ends whatever transaction this one left open.
class Session {
 public:
  struct Options {
    const config::KafkaOptions& kafka;
    std::vector<std::string> topics;
    std::string transactional_id;
    Duration transaction_timeout{};
    std::function<void()> check_stop;  ///< Called while it waits, and may throw to give up.
  };

  explicit Session(Options options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// The next records, perhaps none. No transaction may be open, since partitions may change hands.
  const std::vector<Message>& gather();

  /// The partitions, once after each assignment, with committed offsets that no earlier owner can still
  /// change.
  Partitions take_assignment();
  [[nodiscard]] bool has_partitions() const { return membership_ != nullptr; }

  /// How many records lie past the position in each assigned partition, as far as is known.
  [[nodiscard]] Partitions lag() const;

  rd_kafka_topic_t* topic(const std::string& name);

  void begin();
  /// With its key, headers, timestamp and value. The partition may be RD_KAFKA_PARTITION_UA, to go by the
  /// key.
  void pass_on(rd_kafka_message_t& message, rd_kafka_topic_t* topic, int partition);
  /// `next_offset` is raised past the record once that is written, and must last until the commit.
  void write(rd_kafka_topic_t* topic, int partition, std::string_view value, Duration wall_time,
             std::int64_t& next_offset);
  /// Commits all that, together with the offsets after the gathered records, and returns those.
  Partitions commit();

 private:
  void rebalance(rd_kafka_t* consumer, rd_kafka_resp_err_t change,
                 rd_kafka_topic_partition_list_t* partitions);
  void persist(const char* action, const std::function<rd_kafka_error_t*()>& attempt) const;
  void produce(std::span<const rd_kafka_vu_t> fields);

  Options options_;
  Handle producer_;
  std::map<std::string, Owned<rd_kafka_topic_t>> topics_;
  Handle consumer_;
  Owned<rd_kafka_consumer_group_metadata_t> membership_;
  Partitions assignment_;
  bool is_assignment_new_ = false;
  bool in_transaction_ = false;
  std::vector<Message> records_;
};

}  // namespace dedupd::kafka
