#include "kafka/log_reader.hpp"

namespace dedupd::kafka {

void read_log(const config::KafkaOptions& options, const std::string& topic, std::map<int, Stretch> stretches,
              const std::function<void(const rd_kafka_message_t&)>& take,
              const std::function<void(int partition, std::int64_t offset)>& reached) {
  std::erase_if(stretches, [](const auto& entry) { return entry.second.start >= entry.second.end; });
  if (stretches.empty()) return;
  // It joins no group and commits nothing, but librdkafka wants a name.
  const Handle reader = make_client(
      RD_KAFKA_CONSUMER,
      make_settings(options, {{"fetch.wait.max.ms", "50"}, {"queued.max.messages.kbytes", "262144"}},
                    {{"group.id", options.group},
                     {"enable.auto.commit", "false"},
                     {"auto.offset.reset", "earliest"},
                     {"enable.partition.eof", "true"},
                     {"isolation.level", "read_committed"}}));
  const Partitions wanted = no_partitions();
  for (const auto& [partition, stretch] : stretches) {
    rd_kafka_topic_partition_list_add(wanted.get(), topic.c_str(), partition)->offset = stretch.start;
  }
  check(rd_kafka_assign(reader.get(), wanted.get()), "read " + topic);
  while (!stretches.empty()) {
    const Message message = poll(reader, 100);
    if (!message) {
      reached(-1, 0);
      continue;
    }
    // Commit markers and aborted records are never shown, so only this tells that they are behind us. It
    // comes at the oldest open transaction, and again when that has ended.
    const bool is_at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (!is_at_end) {
      check(message->err, "read " + topic);
      take(*message);
    }
    const std::int64_t offset = message->offset + (is_at_end ? 0 : 1);
    reached(message->partition, offset);
    const auto stretch = stretches.find(message->partition);
    if (stretch != stretches.end() && offset >= stretch->second.end) stretches.erase(stretch);
  }
}

}  // namespace dedupd::kafka
