// The yardstick for `dedupd kafka`: a transactional copy with the same client settings and batches, and no
// filter. Usage: dedupd-kafka-copy BROKERS GROUP FROM TO

#include <cstdio>

#include "kafka/session.hpp"

int main(int argc, char** argv) try {
  using namespace dedupd;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const config::KafkaOptions options{words.at(0), words.at(1), words.at(2), words.at(3)};
  kafka::Session session({options, {options.from}, options.group, std::chrono::seconds(60), [] {}});
  for (;;) {
    const std::vector<kafka::Message>& records = session.gather();
    if (records.empty()) continue;
    session.begin();
    rd_kafka_topic_t* const output = session.topic(options.to);
    for (const kafka::Message& record : records) session.pass_on(*record, output, record->partition);
    session.commit();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
