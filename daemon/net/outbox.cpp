#include "net/outbox.hpp"

#include <utility>

namespace dedupd::net {

using namespace std::chrono_literals;

Outbox::Outbox(Loop& loop, Dispatcher& dispatcher, Callback on_event)
    : loop_(loop),
      dispatcher_(dispatcher),
      on_event_(std::move(on_event)),
      poll_(loop),
      poll_delay_(250us, 100ms) {}

void Outbox::push(Parcel parcel) {
  constexpr std::size_t small = 16U << 10U;
  claims_ += parcel.claims.keys().size();
  Parcel* last = entries_.size() > written_ ? &entries_.back().parcel : nullptr;
  const auto is_small_reply = [](const Parcel& p) {
    return !p.done && !p.long_line && p.bytes.size() < small;
  };
  if (last != nullptr && is_small_reply(*last) && is_small_reply(parcel) &&
      last->claims.can_add(parcel.claims)) {
    backlog_ -= last->weight();
    last->bytes += parcel.bytes;
    last->claims.add(std::move(parcel.claims));
  } else {
    entries_.push_back({std::move(parcel)});
  }
  backlog_ += entries_.back().parcel.weight();
}

bool Outbox::write(Stream& stream) {
  while (written_ < entries_.size()) {
    Entry& entry = entries_[written_];
    if (offset_ == 0) entry.wire_start = stream.sent();
    const std::string_view rest = entry.parcel.text().substr(offset_);
    const Stream::Transfer transfer = rest.empty() ? Stream::Transfer{} : stream.write(rest);
    if (transfer.state != Stream::State::open) return false;
    offset_ += transfer.bytes;
    if (transfer.bytes == rest.size()) {
      entry.wire_end = stream.sent();
      offset_ = 0;
      ++written_;
    } else if (transfer.bytes == 0) {
      stream.when_writable(on_event_);
      break;
    }
  }
  return true;
}

void Outbox::complete(const Stream& stream) {
  std::uint64_t acknowledged = 0;
  for (; written_ > 0; --written_, ++completed_) {
    Entry& entry = entries_.front();
    if (entry.parcel.awaits_delivery() && acknowledged < entry.wire_end) {
      acknowledged = stream.acknowledged();
      if (acknowledged < entry.wire_end) return;
    }
    backlog_ -= entry.parcel.weight();
    claims_ -= entry.parcel.claims.keys().size();
    entry.parcel.delivered(loop_, dispatcher_);
    entries_.pop_front();
    poll_delay_.reset();
  }
}

bool Outbox::flush(Stream& stream) {
  if (entries_.empty()) return true;
  // Asked first: once the connection is dead, the count of acknowledged bytes is final.
  const bool is_open =
      write(stream) && (written_ == 0 || !entries_.front().parcel.awaits_delivery() || !stream.is_hung_up());
  complete(stream);
  if (written_ > 0 && !poll_.is_running()) poll_.start(poll_delay_.next(), on_event_);
  return is_open;
}

void Outbox::rewind(const Stream& failed) {
  complete(failed);
  // Under TLS, bytes on the wire do not map to lines, so the whole parcel goes again.
  if (!failed.has_tls() && (written_ > 0 || offset_ > 0) &&
      failed.acknowledged() > entries_.front().wire_start) {
    Entry& entry = entries_.front();
    const std::string_view arrived = entry.parcel.text().substr(0, failed.acknowledged() - entry.wire_start);
    entry.parcel.already_delivered += arrived.rfind('\n') + 1;
  }
  written_ = offset_ = 0;
  poll_.cancel();
}

void Outbox::release_claims() {
  for (Entry& entry : entries_) entry.parcel.claims.release();
  claims_ = 0;
}

std::vector<Parcel> Outbox::take_all() {
  std::vector<Parcel> parcels;
  for (Entry& entry : std::exchange(entries_, {})) parcels.push_back(std::move(entry.parcel));
  written_ = offset_ = backlog_ = claims_ = 0;
  return parcels;
}

}  // namespace dedupd::net
