#include "kafka/handle.hpp"

#include <spdlog/spdlog.h>

#include <array>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::kafka {
namespace {

void log_line(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  // One set of properties serves consumers and producers, and each warns of those meant for the other.
  // And debug=conf lists values, not all of whose secrets librdkafka knows to hide.
  if (std::string_view(facility).starts_with("CONF")) return;
  spdlog::log(level <= 4 ? spdlog::level::warn : spdlog::level::info, "kafka: {}", printable(text));
}

void set(rd_kafka_conf_t* settings, const std::string& name, const std::string& value) {
  std::array<char, 512> reason{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(settings, name.c_str(), value.c_str(), reason.data(), reason.size());
  if (result == RD_KAFKA_CONF_OK) return;
  // The reason may quote the value, which may be a secret.
  const bool is_safe = std::string_view(reason.data()).find(value) == std::string_view::npos;
  throw ConfigError("rdkafka." + printable(name) + ": " +
                    (is_safe ? printable(reason.data()) : "librdkafka does not accept this value"));
}

}  // namespace

Owned<rd_kafka_conf_t> make_settings(const config::KafkaOptions& options, const config::Properties& defaults,
                                     const config::Properties& fixed) {
  static const std::set<std::string> reserved{"acks",
                                              "request.required.acks",
                                              "auto.offset.reset",
                                              "bootstrap.servers",
                                              "metadata.broker.list",
                                              "enable.auto.commit",
                                              "enable.idempotence",
                                              "enable.partition.eof",
                                              "group.id",
                                              "group.protocol",
                                              "isolation.level",
                                              "partition.assignment.strategy",
                                              "transactional.id",
                                              "transaction.timeout.ms",
                                              "delivery.report.only.error"};
  Owned<rd_kafka_conf_t> settings(rd_kafka_conf_new());
  rd_kafka_conf_set_log_cb(settings.get(), log_line);
  rd_kafka_conf_set_error_cb(settings.get(),
                             [](rd_kafka_t*, int, const char*, void*) {});  // Each is in the log too.
  set(settings.get(), "client.id", "dedupd");
  set(settings.get(), "bootstrap.servers", options.brokers);
  set(settings.get(), "allow.auto.create.topics", "false");
  for (const auto& [name, value] : defaults) set(settings.get(), name, value);
  for (const auto& [name, value] : options.properties) {
    if (reserved.contains(name))
      throw ConfigError("rdkafka." + name + " is set by dedupd, and cannot be changed");
    set(settings.get(), name, value);
  }
  for (const auto& [name, value] : fixed) set(settings.get(), name, value);
  return settings;
}

Handle make_client(rd_kafka_type_t type, Owned<rd_kafka_conf_t> settings) {
  std::array<char, 512> reason{};
  Handle client(rd_kafka_new(type, settings.get(), reason.data(), reason.size()));
  if (!client) throw ConfigError("rdkafka: " + printable(reason.data()));
  [[maybe_unused]] const auto* now_the_clients = settings.release();
  if (type == RD_KAFKA_CONSUMER) rd_kafka_poll_set_consumer(client.get());
  return client;
}

void check(rd_kafka_resp_err_t error, const std::string& action) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw Setback("cannot " + action + ": " + rd_kafka_err2str(error));
}

}  // namespace dedupd::kafka
