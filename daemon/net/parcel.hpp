#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "engine/claims.hpp"
#include "net/dispatcher.hpp"
#include "net/long_line.hpp"

namespace dedupd::net {

/// Bytes on their way out, with the claims that wait for them.
struct Parcel {
  std::string bytes;
  std::shared_ptr<LongLine> long_line;  ///< Instead of `bytes`.
  std::size_t already_delivered = 0;    ///< Bytes at the front that need not be sent again.
  engine::Claims claims;
  Callback done;       ///< Called from the loop, after delivery and commit.
  std::string origin;  ///< LISTENER.forward or LISTENER.seen_to: where it is kept if a stop comes first.

  [[nodiscard]] std::string_view text() const {
    return (long_line ? long_line->text() : std::string_view(bytes)).substr(already_delivered);
  }
  [[nodiscard]] std::size_t weight() const { return long_line ? long_line->text().size() : bytes.capacity(); }
  [[nodiscard]] bool awaits_delivery() const { return !claims.empty() || done; }

  /// Commits the claims.
  void delivered(Loop& loop, Dispatcher& dispatcher) {
    if (!claims.empty()) {
      const auto owed = std::make_shared<engine::Claims>(std::move(claims));
      if (!dispatcher.run(owed->filter(), [owed] { owed->commit(); }, done)) return;
    }
    if (done) loop.post(std::move(done));
  }
};

}  // namespace dedupd::net
