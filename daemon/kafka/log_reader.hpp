#pragma once

#include <functional>
#include <map>
#include <string>

#include "kafka/handle.hpp"

namespace dedupd::kafka {

/// Reads the committed records of stretches of a topic, by partition, and waits out any transaction that is
/// open in them. It may read past an end. `reached` is told how far each partition has got; it is also called
/// now and then with a partition of -1, and may throw to give up. Throws Setback.
void read_log(const config::KafkaOptions& options, const std::string& topic, std::map<int, Stretch> stretches,
              const std::function<void(const rd_kafka_message_t&)>& take,
              const std::function<void(int partition, std::int64_t offset)>& reached);

}  // namespace dedupd::kafka
