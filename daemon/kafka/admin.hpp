#pragma once

#include <map>
#include <optional>
#include <string>

#include "kafka/handle.hpp"

namespace dedupd::kafka {

struct TopicShape {
  int partitions = 0;
  int replicas = 0;
};

/// Asks the cluster about topics, and creates them. Calls throw Setback, and ConfigError where the cluster
/// refuses.
class Admin {
 public:
  explicit Admin(const config::KafkaOptions& options);

  /// Nothing if there is no such topic.
  std::optional<TopicShape> shape_of(const std::string& topic);
  std::map<std::string, std::string> settings_of(const std::string& topic);

  /// Does nothing if it exists.
  void create(const std::string& topic, TopicShape shape, const config::Properties& settings);

  /// All that a partition holds, open transactions included.
  Stretch stretch_of(const std::string& topic, int partition);

  void delete_before(const Partitions& offsets);

 private:
  Owned<rd_kafka_event_t> await_result(const std::string& action);

  std::string brokers_;
  Handle client_;
  Owned<rd_kafka_queue_t> results_;
};

}  // namespace dedupd::kafka
