#include "kafka/group.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "kafka/log_reader.hpp"

namespace dedupd::kafka {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr int format_version = 1;

std::string internal_topic(const config::KafkaOptions& options, const char* role) {
  return "dedupd." + options.group + "." + role;
}

TopicShape existing(Admin& admin, const char* setting, const std::string& topic) {
  const std::optional<TopicShape> shape = admin.shape_of(topic);
  if (!shape) throw ConfigError(fmt::format("{}: there is no topic '{}'; create it first", setting, topic));
  return *shape;
}

/// `needed` is zero for ever. A topic that was there already is held to the same settings.
void provide_topic(Admin& admin, const std::string& topic, TopicShape shape, Duration needed) {
  const std::int64_t retention = needed > 0s ? in_milliseconds(needed + 24h) : -1;
  admin.create(topic, shape,
               {{"cleanup.policy", "delete"},
                {"retention.ms", std::to_string(retention)},
                {"retention.bytes", "-1"},
                {"message.timestamp.type", "CreateTime"},
                {"max.message.bytes", std::to_string(config::largest_record)},
                {"min.insync.replicas", std::to_string(std::max(shape.replicas - 1, 1))}});
  const std::optional<TopicShape> found = admin.shape_of(topic);
  if (!found) throw Setback("the topic " + topic + " is not there yet");
  if (found->partitions != shape.partitions) {
    throw ConfigError(fmt::format("the topic {} has {} partitions, but the group has {}", topic,
                                  found->partitions, shape.partitions));
  }
  std::map<std::string, std::string> settings = admin.settings_of(topic);
  const std::int64_t kept = std::strtoll(settings["retention.ms"].c_str(), nullptr, 10);
  if (settings["cleanup.policy"] != "delete" || settings["retention.bytes"] != "-1" ||
      (kept >= 0 && (needed == 0s || kept < in_milliseconds(needed)))) {
    throw ConfigError(
        fmt::format("the topic {} would lose records that are still needed; give it cleanup.policy=delete, "
                    "retention.bytes=-1 and retention.ms={}",
                    topic, retention));
  }
}

void propose(const config::KafkaOptions& options, const std::string& topic, json record) {
  const key::Secret random = key::Secret::random();
  record["id"] = fmt::format("{:02x}", fmt::join(std::span(random.bytes).first(8), ""));
  record["secret"] = key::Secret::random().bytes;
  record["format"] = format_version;
  std::string text = record.dump();
  const Handle producer =
      make_client(RD_KAFKA_PRODUCER, make_settings(options, {}, {{"enable.idempotence", "true"}}));
  const Owned<rd_kafka_topic_t> target(rd_kafka_topic_new(producer.get(), topic.c_str(), nullptr));
  rd_kafka_produce(target.get(), 0, RD_KAFKA_MSG_F_COPY, text.data(), text.size(), nullptr, 0, nullptr);
  check(rd_kafka_flush(producer.get(), 2 * request_timeout_ms), "write to " + topic);
}

/// Members that start together may each propose a record. The first one counts.
json agree(const config::KafkaOptions& options, Admin& admin, const std::string& topic, const json& terms,
           const std::function<void()>& check_stop) {
  if (admin.stretch_of(topic, 0).end == 0) propose(options, topic, terms);
  std::optional<json> first;
  const auto take = [&](const rd_kafka_message_t& message) {
    if (message.offset == 0) first = json::parse(value_of(message), nullptr, false);
  };
  const std::int64_t end = admin.stretch_of(topic, 0).end;
  if (end == 0) throw Setback("cannot write to " + topic);
  read_log(options, topic, {{0, {0, end}}}, take, [&](int, std::int64_t) { check_stop(); });
  if (!first || !first->is_object() || (*first)["format"] != format_version) {
    throw ConfigError("the first record of " + topic + " is missing, damaged or from a newer dedupd");
  }
  for (const auto& [name, value] : terms.items()) {
    if ((*first)[name] == value) continue;
    throw ConfigError(fmt::format(
        "the group {} was made with {} = {}, but this member has {}; change that back, or start a new group",
        options.group, name, printable((*first)[name].dump()), printable(value.dump())));
  }
  return *first;
}

}  // namespace

Group set_up_group(const config::MemberOptions& options, Admin& admin,
                   const std::function<void()>& check_stop) {
  const config::KafkaOptions& kafka = options.kafka;
  const TopicShape input = existing(admin, "from", kafka.from);
  Group group{.partitions = input.partitions,
              .output_partitions = existing(admin, "to", kafka.to).partitions,
              .changelog = internal_topic(kafka, "changelog"),
              .routed = kafka.partitioned_by_key ? "" : internal_topic(kafka, "routed")};
  const std::string metadata = internal_topic(kafka, "metadata");
  provide_topic(admin, metadata, {1, input.replicas}, 0s);
  const json record = agree(kafka, admin, metadata,
                            {{"key", options.filter.key.key_text()},
                             {"ignore", options.filter.key.ignore_text()},
                             {"input", options.input == engine::Input::text ? "text" : "json"},
                             {"from", kafka.from},
                             {"to", kafka.to},
                             {"partitions", input.partitions},
                             {"partitioned_by_key", kafka.partitioned_by_key}},
                            check_stop);
  group.id = record.at("id");
  record.at("secret").get_to(group.secret.bytes);
  provide_topic(admin, group.changelog, input, options.filter.shape.window * 5 / 4);
  // Routed events keep their timestamps, so retention by time could delete old ones unread.
  if (!group.routed.empty()) provide_topic(admin, group.routed, input, 0s);
  return group;
}

}  // namespace dedupd::kafka
