#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "engine/claimant.hpp"
#include "net/dispatcher.hpp"
#include "net/long_line.hpp"

namespace dedupd::net {

/// Bytes on their way out, with the claims that wait for them. A claimant's parcels are delivered in order.
struct Parcel {
  std::string bytes;
  std::shared_ptr<LongLine> long_line;  ///< Instead of `bytes`.
  std::size_t already_delivered = 0;    ///< Bytes at the front that need not be sent again.
  std::shared_ptr<engine::Claimant> claimant;
  std::size_t claims = 0;
  Callback done;       ///< Called from the loop, after delivery and commit.
  std::string origin;  ///< LISTENER.forward or LISTENER.seen_to: where it is kept if a stop comes first.

  [[nodiscard]] std::string_view text() const {
    return (long_line ? long_line->text() : std::string_view(bytes)).substr(already_delivered);
  }
  [[nodiscard]] std::size_t weight() const { return long_line ? long_line->text().size() : bytes.capacity(); }
  [[nodiscard]] bool awaits_delivery() const { return claims > 0 || done; }

  /// Commits the claims.
  void delivered(Loop& loop, Dispatcher& dispatcher) {
    const auto commit = [owner = claimant, count = claims] { owner->commit(count); };
    if ((claims == 0 || dispatcher.run(*claimant->filter(), commit, done)) && done)
      loop.post(std::move(done));
  }

  /// Releases the claims, so that these events will not be remembered.
  void abandon_claims(Dispatcher& dispatcher) {
    if (claims == 0) return;
    dispatcher.run(
        *claimant->filter(), [owner = claimant, count = std::exchange(claims, 0)] { owner->withdraw(count); },
        nullptr);
  }
};

}  // namespace dedupd::net
