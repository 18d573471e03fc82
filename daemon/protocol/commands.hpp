#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/claims.hpp"
#include "protocol/dialect.hpp"

namespace dedupd::protocol {

struct Reply {
  std::string text;
  std::optional<ErrorCode> error;
};

/// A command's work that waits for a disk, and so must not run on the thread that serves clients.
struct Errand {
  std::function<Reply()> work;
  std::shared_ptr<engine::Filter> filter;  ///< Set for a commit, which belongs with that filter's decisions.
};

/// The commands of one connection, and what they change: its filter, its transaction, its right to speak.
class Commands {
 public:
  Commands(const Dialect& dialect, Host& host);

  /// Nothing if the reply will come from `errand`.
  std::optional<Reply> run(std::string_view line, Errand& errand);

  /// Null after a failed `use`.
  [[nodiscard]] const std::shared_ptr<engine::Filter>& filter() const { return filter_; }
  /// Null outside a transaction.
  [[nodiscard]] engine::Claimant* transaction() const { return transaction_.get(); }
  /// What events get instead of a verdict, if anything.
  [[nodiscard]] Fault refusal() const;
  [[nodiscard]] bool is_authenticated() const { return authenticated_; }
  void quit();
  [[nodiscard]] bool has_quit() const { return quit_; }

  /// When the open transaction expires, on the steady clock.
  [[nodiscard]] std::optional<Duration> deadline() const {
    return transaction_ ? std::optional(deadline_) : std::nullopt;
  }
  void expire_if_due();

 private:
  Reply auth(std::string_view token);
  Reply use(std::string_view name);
  Reply stats(std::string_view name);
  Reply explain(std::string_view argument);
  Reply begin();
  std::optional<Reply> commit(Errand& errand);
  std::optional<Reply> administer(const std::string& word, std::string_view argument, Errand& errand);

  const Dialect& dialect_;
  Host& host_;
  std::shared_ptr<engine::Filter> filter_;
  std::shared_ptr<engine::Claimant> transaction_;
  Duration deadline_{};
  bool expired_ = false;
  bool authenticated_;
  bool quit_ = false;
};

}  // namespace dedupd::protocol
