#include "kafka/round.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "engine/claims.hpp"
#include "store/journal.hpp"

namespace dedupd::kafka {
namespace {

using engine::Event;
using engine::Verdict;

// A changelog record stays well under a broker's default limit of a megabyte.
constexpr std::size_t keys_per_record = 32'768;

}  // namespace

/// One partition's part of a round.
struct Round::Share {
  explicit Share(const Partition& partition) : claimant(partition.filter()) {}

  engine::Claimant claimant;
  std::vector<Event> events;  ///< `line` is the record's position in the round.
};

Round::Round(const config::MemberOptions& options, const Group& group, engine::Workers& workers,
             PartitionSet& partitions, Progress& progress)
    : options_(options),
      group_(group),
      workers_(workers),
      partitions_(partitions),
      progress_(progress),
      scheme_(options.filter.key, group.secret),
      tally_(options.filter.key.text()),
      written_offsets_(group.partitions) {}

void Round::read_keys(const std::vector<Message>& records) {
  constexpr std::size_t part = 2048;
  events_.assign(records.size(), {});
  workers_.for_each((records.size() + part - 1) / part, [&](std::size_t number) {
    key::KeyReader keys(scheme_);
    for (std::size_t i = number * part; i < std::min(records.size(), (number + 1) * part); ++i) {
      Event& event = events_[i];
      event.line = static_cast<std::uint32_t>(i);
      const std::string_view value = value_of(*records[i]);
      const std::string_view json = trim(without_byte_order_mark(value));
      if (json.empty() || value.size() > options_.daemon.max_line) {
        event.fault = json.empty() ? Fault::expected_value : Fault::too_long;
      } else {
        event.fault = options_.input == engine::Input::text ? keys.read_text(value, event.key)
                                                            : keys.read_event(json, event.key);
      }
    }
  });
  tally_.count(events_);
  while (const auto advice = tally_.take_advice()) spdlog::warn("{}", *advice);
  if (const auto warning = tally_.take_warning(false)) spdlog::warn("{}", *warning);
}

bool Round::needs_routing(const rd_kafka_message_t& record) const {
  return !group_.routed.empty() && group_.routed != rd_kafka_topic_name(record.rkt);
}

void Round::judge(std::map<int, Share>& shares, const std::vector<Message>& records) {
  for (const Event& event : events_) {
    const rd_kafka_message_t& record = *records[event.line];
    if (event.fault != Fault::none || needs_routing(record)) continue;
    shares.try_emplace(record.partition, partitions_.at(record.partition))
        .first->second.events.push_back(event);
  }
  for (auto& [number, share] : shares) {
    partitions_.at(number).move_time_to(partitions_.now());
    engine::Request request{share.events, &share.claimant};
    share.claimant.filter()->decide(request);
    for (const Event& event : share.events) events_[event.line] = event;
  }
}

void Round::write_events(Session& session, const std::vector<Message>& records) {
  rd_kafka_topic_t* const output = session.topic(options_.kafka.to);
  rd_kafka_topic_t* const routed = group_.routed.empty() ? nullptr : session.topic(group_.routed);
  for (const Event& event : events_) {
    rd_kafka_message_t& record = *records[event.line];
    if (event.is(Verdict::seen)) continue;
    if (event.fault == Fault::none && needs_routing(record)) {
      session.pass_on(record, routed, partition_of(event.key, group_.partitions));
    } else {
      // Without a key, the partitioner would scatter a partition's records and lose their order.
      session.pass_on(
          record, output,
          record.key != nullptr ? RD_KAFKA_PARTITION_UA : record.partition % group_.output_partitions);
    }
  }
}

void Round::write_keys(Session& session, int number, Share& share) {
  std::vector<Fingerprint> fresh;
  for (const Event& event : share.events) {
    if (event.is(Verdict::fresh)) fresh.push_back(event.key);
  }
  written_offsets_[number] = partitions_.at(number).next_offset;
  for (std::span<const Fingerprint> rest = fresh; !rest.empty();
       rest = rest.subspan(std::min(rest.size(), keys_per_record))) {
    session.write(session.topic(group_.changelog), number,
                  store::as_body(rest.first(std::min(rest.size(), keys_per_record))),
                  partitions_.at(number).time(), written_offsets_[number]);
  }
}

Partitions Round::run(Session& session, const std::vector<Message>& records) {
  read_keys(records);
  std::map<int, Share> shares;
  judge(shares, records);
  session.begin();
  for (auto& [number, share] : shares) write_keys(session, number, share);
  write_events(session, records);
  Partitions offsets = session.commit();
  for (auto& [number, share] : shares) {
    partitions_.at(number).note(share.claimant.take().commit());
    partitions_.at(number).next_offset = written_offsets_[number];
  }
  ++progress_.transactions;
  progress_.unjudged +=
      std::ranges::count_if(events_, [](const Event& event) { return event.fault != Fault::none; });
  return offsets;
}

}  // namespace dedupd::kafka
