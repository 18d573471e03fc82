#pragma once

#include <deque>
#include <vector>

#include "base/backoff.hpp"
#include "net/parcel.hpp"
#include "net/stream.hpp"

namespace dedupd::net {

/// Writes parcels to a stream, and holds each until the peer's kernel has acknowledged it.
class Outbox {
 public:
  /// `on_event` is called from the loop when a further `flush` may get somewhere.
  Outbox(Loop& loop, Dispatcher& dispatcher, Callback on_event);

  void push(Parcel parcel);

  /// Writes what the stream takes, and completes what has arrived. False if the stream has failed.
  bool flush(Stream& stream);

  /// After a failure: the next stream starts with the first line that this one did not deliver whole.
  void rewind(const Stream& failed);

  void release_claims();
  std::vector<Parcel> take_all();

  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  [[nodiscard]] bool has_claims() const { return claims_ > 0; }
  [[nodiscard]] std::size_t backlog_bytes() const { return backlog_; }
  /// Goes up with each parcel that is completed.
  [[nodiscard]] std::uint64_t completed() const { return completed_; }

 private:
  struct Entry {
    Parcel parcel;
    std::uint64_t wire_start = 0;
    std::uint64_t wire_end = 0;
  };

  bool write(Stream& stream);
  void complete(const Stream& stream);

  Loop& loop_;
  Dispatcher& dispatcher_;
  Callback on_event_;
  std::deque<Entry> entries_;
  std::size_t written_ = 0;  ///< Entries that the stream has taken whole.
  std::size_t offset_ = 0;   ///< Into the next one.
  std::size_t backlog_ = 0;
  std::size_t claims_ = 0;
  std::uint64_t completed_ = 0;
  Timer poll_;  ///< The kernel has no event for an acknowledgement.
  Backoff poll_delay_;
};

}  // namespace dedupd::net
