#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "config/options.hpp"

namespace dedupd::kafka {

/// Something that may work when it is tried again, with new connections.
struct Setback : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Release {
  void operator()(rd_kafka_t* client) const { rd_kafka_destroy(client); }
  void operator()(rd_kafka_conf_t* settings) const { rd_kafka_conf_destroy(settings); }
  void operator()(rd_kafka_message_t* message) const { rd_kafka_message_destroy(message); }
  void operator()(rd_kafka_topic_t* topic) const { rd_kafka_topic_destroy(topic); }
  void operator()(rd_kafka_topic_partition_list_t* list) const {
    rd_kafka_topic_partition_list_destroy(list);
  }
  void operator()(rd_kafka_consumer_group_metadata_t* group) const {
    rd_kafka_consumer_group_metadata_destroy(group);
  }
  void operator()(rd_kafka_headers_t* headers) const { rd_kafka_headers_destroy(headers); }
  void operator()(rd_kafka_error_t* error) const { rd_kafka_error_destroy(error); }
  void operator()(rd_kafka_event_t* event) const { rd_kafka_event_destroy(event); }
  void operator()(rd_kafka_queue_t* queue) const { rd_kafka_queue_destroy(queue); }
  void operator()(const rd_kafka_metadata_t* metadata) const { rd_kafka_metadata_destroy(metadata); }
  void operator()(rd_kafka_NewTopic_t* topic) const { rd_kafka_NewTopic_destroy(topic); }
  void operator()(rd_kafka_ConfigResource_t* resource) const { rd_kafka_ConfigResource_destroy(resource); }
  void operator()(rd_kafka_DeleteRecords_t* request) const { rd_kafka_DeleteRecords_destroy(request); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

using Handle = Owned<rd_kafka_t>;
using Message = Owned<rd_kafka_message_t>;
using Partitions = Owned<rd_kafka_topic_partition_list_t>;

/// Offsets of a partition, from `start` up to but not including `end`.
struct Stretch {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// For a request that a stop should not have to wait long for.
inline constexpr int request_timeout_ms = 5000;

/// The settings of a client: `defaults`, then the user's, then `fixed`, which the guarantee rests on and the
/// user may not give. Throws ConfigError.
Owned<rd_kafka_conf_t> make_settings(const config::KafkaOptions& options, const config::Properties& defaults,
                                     const config::Properties& fixed);

/// Throws ConfigError.
Handle make_client(rd_kafka_type_t type, Owned<rd_kafka_conf_t> settings);

/// Throws Setback.
void check(rd_kafka_resp_err_t error, const std::string& action);

inline Partitions no_partitions() {
  return Partitions(rd_kafka_topic_partition_list_new(0));
}

inline std::span<rd_kafka_topic_partition_t> entries(const Partitions& list) {
  return {list->elems, static_cast<std::size_t>(list->cnt)};
}

inline std::string_view value_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

/// Null if none comes in time. An error comes as a message too.
inline Message poll(const Handle& consumer, int timeout_ms) {
  return Message(rd_kafka_consumer_poll(consumer.get(), timeout_ms));
}

}  // namespace dedupd::kafka
