#include "kafka/session.hpp"

#include <spdlog/spdlog.h>

#include <array>
#include <utility>

#include "base/text.hpp"

namespace dedupd::kafka {
namespace {

using namespace std::chrono_literals;

// A commit takes several round trips, so a transaction should be large; but consumers wait for it.
constexpr std::size_t most_records = 50'000;
constexpr std::size_t most_bytes = 32U << 20U;
constexpr Duration longest_gathering = 50ms;

std::size_t size_of(const rd_kafka_message_t& message) {
  std::size_t bytes = message.len + message.key_len;
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return bytes;
  const char* name = nullptr;
  const void* value = nullptr;
  for (std::size_t i = 0, size = 0;
       rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    bytes += std::string_view(name).size() + size;
  }
  return bytes;
}

void note_offset(rd_kafka_t* /*producer*/, const rd_kafka_message_t* written, void* /*opaque*/) {
  auto* next_offset = static_cast<std::int64_t*>(written->_private);
  if (next_offset != nullptr && written->err == RD_KAFKA_RESP_ERR_NO_ERROR)
    *next_offset = std::max(*next_offset, written->offset + 1);
}

}  // namespace

Session::Session(Options options) : options_(std::move(options)), assignment_(no_partitions()) {
  auto producing = make_settings(
      options_.kafka,
      {{"partitioner", "murmur2_random"},  // As the Java client does.
       {"message.max.bytes", std::to_string(config::largest_record)}},
      {{"transactional.id", options_.transactional_id},
       {"transaction.timeout.ms", std::to_string(in_milliseconds(options_.transaction_timeout))}});
  rd_kafka_conf_set_dr_msg_cb(producing.get(), note_offset);
  producer_ = make_client(RD_KAFKA_PRODUCER, std::move(producing));
  persist("start transactions",
          [&] { return rd_kafka_init_transactions(producer_.get(), request_timeout_ms); });

  const config::Properties preferred{
      {"client.id", options_.transactional_id},  // Partitions go by its rank, so a member gets its own back.
      {"max.poll.interval.ms", "86400000"},  // A rebuild does not poll. Heartbeats still tell a dead member.
      {"queued.min.messages", "1000000"},    // librdkafka 2.0 pauses for a second when its queue is full.
      {"queued.max.messages.kbytes", "262144"},
      {"fetch.wait.max.ms", "100"}};
  auto consuming = make_settings(options_.kafka, preferred,
                                 {{"group.id", options_.kafka.group},
                                  {"enable.auto.commit", "false"},
                                  {"auto.offset.reset", "earliest"},
                                  {"isolation.level", "read_committed"},
                                  {"partition.assignment.strategy", "range"}});
  rd_kafka_conf_set_opaque(consuming.get(), this);
  rd_kafka_conf_set_rebalance_cb(
      consuming.get(),
      [](rd_kafka_t* consumer, rd_kafka_resp_err_t change, rd_kafka_topic_partition_list_t* partitions,
         void* self) { static_cast<Session*>(self)->rebalance(consumer, change, partitions); });
  consumer_ = make_client(RD_KAFKA_CONSUMER, std::move(consuming));
  const Partitions topics = no_partitions();
  for (const std::string& name : options_.topics)
    rd_kafka_topic_partition_list_add(topics.get(), name.c_str(), RD_KAFKA_PARTITION_UA);
  check(rd_kafka_subscribe(consumer_.get(), topics.get()), "join the group");
}

Session::~Session() {
  // Not needed for safety, but readers of the output would wait for the time-out.
  if (in_transaction_)
    Owned<rd_kafka_error_t>(rd_kafka_abort_transaction(producer_.get(), request_timeout_ms)).reset();
  records_.clear();
  rd_kafka_consumer_close(consumer_.get());
}

void Session::rebalance(rd_kafka_t* consumer, rd_kafka_resp_err_t change,
                        rd_kafka_topic_partition_list_t* partitions) {
  records_.clear();  // Whoever gets their partitions reads them again.
  is_assignment_new_ = change == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
  // Taken now, and not at the commit: after losing its place a consumer has no generation and no member
  // id, and the broker accepts offsets like that without fencing them.
  membership_.reset(is_assignment_new_ ? rd_kafka_consumer_group_metadata(consumer) : nullptr);
  assignment_ =
      is_assignment_new_ ? Partitions(rd_kafka_topic_partition_list_copy(partitions)) : no_partitions();
  rd_kafka_assign(consumer, is_assignment_new_ ? partitions : nullptr);
}

const std::vector<Message>& Session::gather() {
  records_.clear();
  const Duration end = system_clock().steady() + longest_gathering;
  for (std::size_t bytes = 0; records_.size() < most_records && bytes < most_bytes;) {
    Message message = poll(consumer_, 0);
    if (!message && system_clock().steady() < end) message = poll(consumer_, records_.empty() ? 200 : 5);
    if (!message) break;
    // After some errors librdkafka skips a batch, and after others it leaves a partition unread for good.
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw Setback("cannot read: " + printable(rd_kafka_message_errstr(message.get())));
    bytes += size_of(*message);
    records_.push_back(std::move(message));
  }
  return records_;
}

Partitions Session::take_assignment() {
  if (!std::exchange(is_assignment_new_, false)) return nullptr;
  // Under read_committed the broker holds these back while a transaction with offsets for them is open.
  while (assignment_->cnt > 0) {
    options_.check_stop();
    rd_kafka_resp_err_t error = rd_kafka_committed(consumer_.get(), assignment_.get(), request_timeout_ms);
    for (const auto& partition : entries(assignment_))
      error = error == RD_KAFKA_RESP_ERR_NO_ERROR ? partition.err : error;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    if (error != RD_KAFKA_RESP_ERR__TIMED_OUT && error != RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT)
      check(error, "read the group's offsets");
  }
  return Partitions(rd_kafka_topic_partition_list_copy(assignment_.get()));
}

Partitions Session::lag() const {
  Partitions lag(rd_kafka_topic_partition_list_copy(assignment_.get()));
  rd_kafka_position(consumer_.get(), lag.get());
  for (std::size_t i = 0; i < entries(lag).size(); ++i) {
    rd_kafka_topic_partition_t& partition = entries(lag)[i];
    std::int64_t start = 0;
    std::int64_t end = 0;
    rd_kafka_get_watermark_offsets(consumer_.get(), partition.topic, partition.partition, &start, &end);
    partition.offset = std::max<std::int64_t>(
        end - std::max<std::int64_t>({partition.offset, entries(assignment_)[i].offset, start, 0}), 0);
  }
  return lag;
}

rd_kafka_topic_t* Session::topic(const std::string& name) {
  Owned<rd_kafka_topic_t>& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(producer_.get(), name.c_str(), nullptr));
  return topic.get();
}

void Session::persist(const char* action, const std::function<rd_kafka_error_t*()>& attempt) const {
  while (const Owned<rd_kafka_error_t> error{attempt()}) {
    const std::string failure =
        std::string("cannot ") + action + ": " + printable(rd_kafka_error_string(error.get()));
    if (rd_kafka_error_is_retriable(error.get()) == 0) throw Setback(failure);
    spdlog::warn("{}; still trying", failure);
    options_.check_stop();
  }
}

void Session::begin() {
  persist("begin a transaction", [&] { return rd_kafka_begin_transaction(producer_.get()); });
  in_transaction_ = true;
}

void Session::produce(std::span<const rd_kafka_vu_t> fields) {
  if (const Owned<rd_kafka_error_t> error{
          rd_kafka_produceva(producer_.get(), fields.data(), fields.size())}) {
    throw Setback("cannot write a record: " + printable(rd_kafka_error_string(error.get())));
  }
}

void Session::pass_on(rd_kafka_message_t& message, rd_kafka_topic_t* topic, int partition) {
  rd_kafka_headers_t* headers = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_message_detach_headers(&message, &headers);
  if (error != RD_KAFKA_RESP_ERR__NOENT) check(error, "read a record's headers");
  Owned<rd_kafka_headers_t> owned_headers(headers);
  const std::array<rd_kafka_vu_t, 7> fields{
      {{RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
       {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
       {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
       {RD_KAFKA_VTYPE_KEY, {.mem = {message.key, message.key_len}}},
       {RD_KAFKA_VTYPE_VALUE, {.mem = {message.payload, message.len}}},
       {RD_KAFKA_VTYPE_TIMESTAMP,
        {.i64 = std::max<std::int64_t>(rd_kafka_message_timestamp(&message, nullptr), 0)}},
       {RD_KAFKA_VTYPE_HEADERS, {.headers = headers}}}};
  produce(fields);
  [[maybe_unused]] const auto* now_the_producers = owned_headers.release();
}

void Session::write(rd_kafka_topic_t* topic, int partition, std::string_view value, Duration wall_time,
                    std::int64_t& next_offset) {
  const std::array<rd_kafka_vu_t, 6> fields{
      {{RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
       {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
       {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
       {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(value.data()), value.size()}}},
       {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = in_milliseconds(wall_time)}},
       {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &next_offset}}}};
  produce(fields);
}

Partitions Session::commit() {
  std::map<std::pair<rd_kafka_topic_t*, int>, std::int64_t> next;
  for (const Message& record : records_) next[{record->rkt, record->partition}] = record->offset + 1;
  Partitions offsets = no_partitions();
  for (const auto& [place, offset] : next) {
    rd_kafka_topic_partition_list_add(offsets.get(), rd_kafka_topic_name(place.first), place.second)->offset =
        offset;
  }
  persist("commit offsets", [&] {
    return rd_kafka_send_offsets_to_transaction(producer_.get(), offsets.get(), membership_.get(),
                                                request_timeout_ms);
  });
  persist("commit a transaction",
          [&] { return rd_kafka_commit_transaction(producer_.get(), request_timeout_ms); });
  in_transaction_ = false;
  return offsets;
}

}  // namespace dedupd::kafka
