#include "kafka/admin.hpp"

#include <array>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::kafka {

Admin::Admin(const config::KafkaOptions& options)
    : brokers_(printable(options.brokers)),
      // A read_committed client is told the start of the oldest open transaction as a partition's end.
      client_(make_client(RD_KAFKA_CONSUMER, make_settings(options, {{"socket.timeout.ms", "10000"}},
                                                           {{"isolation.level", "read_uncommitted"}}))),
      results_(rd_kafka_queue_new(client_.get())) {}

std::optional<TopicShape> Admin::shape_of(const std::string& topic) {
  const Owned<rd_kafka_topic_t> wanted(rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr));
  const rd_kafka_metadata_t* found = nullptr;
  check(rd_kafka_metadata(client_.get(), 0, wanted.get(), &found, request_timeout_ms),
        "reach Kafka at " + brokers_);
  const Owned<const rd_kafka_metadata_t> metadata(found);
  if (metadata->topic_cnt != 1) throw Setback("Kafka did not describe the topic " + topic);
  const rd_kafka_metadata_topic_t& described = *metadata->topics;
  if (described.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return std::nullopt;
  if (described.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    throw ConfigError("Kafka denies access to the topic " + topic);
  check(described.err, "look up the topic " + topic);
  if (described.partition_cnt == 0) throw Setback("the topic " + topic + " has no partitions yet");
  return TopicShape{described.partition_cnt, described.partitions->replica_cnt};
}

/// librdkafka answers each request, at the latest when socket.timeout.ms has passed.
Owned<rd_kafka_event_t> Admin::await_result(const std::string& action) {
  Owned<rd_kafka_event_t> result(rd_kafka_queue_poll(results_.get(), -1));
  if (!result) throw Setback("cannot " + action);
  check(rd_kafka_event_error(result.get()), action);
  return result;
}

std::map<std::string, std::string> Admin::settings_of(const std::string& topic) {
  const Owned<rd_kafka_ConfigResource_t> request(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  rd_kafka_ConfigResource_t* only = request.get();
  rd_kafka_DescribeConfigs(client_.get(), &only, 1, nullptr, results_.get());
  const std::string action = "read the settings of the topic " + topic;
  const auto result = await_result(action);
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* resource =
      *rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(result.get()), &count);
  check(rd_kafka_ConfigResource_error(resource), action);
  const rd_kafka_ConfigEntry_t** first = rd_kafka_ConfigResource_configs(resource, &count);
  std::map<std::string, std::string> settings;
  for (const rd_kafka_ConfigEntry_t* entry : std::span(first, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

void Admin::create(const std::string& topic, TopicShape shape, const config::Properties& settings) {
  if (shape_of(topic)) return;
  std::array<char, 256> reason{};
  const Owned<rd_kafka_NewTopic_t> request(
      rd_kafka_NewTopic_new(topic.c_str(), shape.partitions, shape.replicas, reason.data(), reason.size()));
  if (!request) throw ConfigError("cannot create the topic " + topic + ": " + reason.data());
  for (const auto& [name, value] : settings)
    rd_kafka_NewTopic_set_config(request.get(), name.c_str(), value.c_str());
  rd_kafka_NewTopic_t* only = request.get();
  rd_kafka_CreateTopics(client_.get(), &only, 1, nullptr, results_.get());
  const auto result = await_result("create the topic " + topic);
  std::size_t count = 0;
  const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(
      *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(result.get()), &count));
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || error == RD_KAFKA_RESP_ERR_POLICY_VIOLATION) {
    throw ConfigError("Kafka does not let us create the topic " + topic + ": " + rd_kafka_err2str(error));
  }
  if (error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) check(error, "create the topic " + topic);
}

Stretch Admin::stretch_of(const std::string& topic, int partition) {
  Stretch stretch;
  check(rd_kafka_query_watermark_offsets(client_.get(), topic.c_str(), partition, &stretch.start,
                                         &stretch.end, request_timeout_ms),
        "find the end of " + topic);
  return stretch;
}

void Admin::delete_before(const Partitions& offsets) {
  const Owned<rd_kafka_DeleteRecords_t> request(rd_kafka_DeleteRecords_new(offsets.get()));
  rd_kafka_DeleteRecords_t* only = request.get();
  rd_kafka_DeleteRecords(client_.get(), &only, 1, nullptr, results_.get());
  const std::string action = "delete routed events that are done with";
  const auto result = await_result(action);
  const rd_kafka_topic_partition_list_t* outcomes =
      rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(result.get()));
  for (const auto& outcome : std::span(outcomes->elems, static_cast<std::size_t>(outcomes->cnt)))
    check(outcome.err, action);
}

}  // namespace dedupd::kafka
