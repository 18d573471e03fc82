#include "protocol/commands.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "protocol/reports.hpp"
#include "protocol/words.hpp"

namespace dedupd::protocol {
namespace {

constexpr std::string_view guide = R"(Send one JSON event a line. The reply is new, seen, or error CODE: why.
  add X, check X           X is an event or the key's value; check records nothing
  explain X                the key that X yields, its verdict and its bits
  use NAME, filters        switch to another filter; list them
  stats [NAME]             size, fill, error rate and counts
  begin, commit, rollback  remember keys only once their events are delivered
  save, clear NAME, reload over a Unix socket, as root or the daemon's user
  auth TOKEN, ping, help, quit)";

// Showing a key copies it once for each level of nesting.
constexpr std::size_t longest_explained = 256U << 10U;

const std::vector<std::string_view> with_argument{"add", "check", "explain", "use", "auth", "clear"};
const std::vector<std::string_view> without_argument{"begin", "commit", "rollback", "filters", "ping",
                                                     "help",  "quit",   "save",     "reload"};

Reply ok() {
  return {"ok", std::nullopt};
}

Reply mistake(std::string sentence) {
  return {std::move(sentence), ErrorCode::command};
}

Reply reply_for(Fault fault) {
  return fault == Fault::none ? ok() : Reply{std::string(describe(fault).sentence), describe(fault).code};
}

Reply no_such_filter(std::string_view name) {
  return mistake("there is no filter " + in_quotes(name) + "; send filters for a list");
}

std::optional<Reply> check_form(const CommandLine& command) {
  const std::string& word = command.word;
  const auto is_among = [&](const std::vector<std::string_view>& words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among(with_argument) && command.argument.empty())
    return mistake(word + " needs an argument; try help");
  if (is_among(without_argument) && !command.argument.empty()) return mistake(word + " takes no argument");
  if (is_among(with_argument) || is_among(without_argument) || word == "stats") return std::nullopt;
  return mistake(in_quotes(word) + " is neither JSON nor a command; try help");
}

Errand errand_for(std::function<void()> work) {
  return {[work = std::move(work)]() -> Reply {
    try {
      work();
      return ok();
    } catch (const IoError& error) {
      return {error.what(), ErrorCode::storage};
    } catch (const Failure& error) {
      return mistake(error.what());
    }
  }};
}

}  // namespace

Commands::Commands(const Dialect& dialect, Host& host)
    : dialect_(dialect),
      host_(host),
      filter_(host.filters.find(dialect.filter)),
      authenticated_(!dialect.token) {}

Fault Commands::refusal() const {
  if (!authenticated_) return Fault::not_authenticated;
  if (expired_) return Fault::transaction_expired;
  return filter_ ? Fault::none : Fault::no_filter;
}

void Commands::expire_if_due() {
  if (!transaction_ || host_.environment.clock.steady() < deadline_) return;
  transaction_.reset();
  expired_ = true;
}

std::optional<Reply> Commands::run(std::string_view line, Errand& errand) {
  const CommandLine command = split_command(line);
  const auto& [word, argument] = command;
  if (word == "auth") return auth(argument);
  if (word == "quit" && argument.empty()) {
    quit();
    return Reply{};
  }
  if (!authenticated_) return reply_for(Fault::not_authenticated);
  if (word == "use") return use(argument);
  if (word == "rollback" && argument.empty()) {
    transaction_.reset();
    expired_ = false;
    return ok();
  }
  if (expired_) return reply_for(Fault::transaction_expired);
  if (std::optional<Reply> complaint = check_form(command)) return complaint;
  if (word == "ping") return Reply{"pong"};
  if (word == "help") return Reply{std::string(guide)};
  if (word == "filters") return Reply{filters_report(host_.filters)};
  if (word == "stats") return stats(argument);
  if (word == "explain") return explain(argument);
  if (word == "begin") return begin();
  if (word == "commit") return commit(errand);
  return administer(word, argument, errand);
}

void Commands::quit() {
  quit_ = true;
  transaction_.reset();
}

Reply Commands::auth(std::string_view token) {
  authenticated_ = !dialect_.token || dialect_.token->matches(token);
  if (authenticated_) return ok();
  quit();  // One guess a connection.
  return {"wrong token", ErrorCode::denied};
}

Reply Commands::use(std::string_view name) {
  const std::shared_ptr<engine::Filter> wanted = host_.filters.find(lower_case(name));
  filter_.reset();  // After a failure, no event may land in the filter that the client meant to leave.
  if (expired_) return reply_for(Fault::transaction_expired);
  if (!wanted) return no_such_filter(name);
  if (transaction_ && transaction_->filter() != wanted)
    return mistake("a transaction stays on one filter; commit or rollback first");
  filter_ = wanted;
  return ok();
}

Reply Commands::stats(std::string_view name) {
  const std::shared_ptr<engine::Filter> filter =
      name.empty() ? filter_ : host_.filters.find(lower_case(name));
  if (filter) return {stats_report(*filter)};
  return name.empty() ? reply_for(Fault::no_filter) : no_such_filter(name);
}

Reply Commands::explain(std::string_view argument) {
  if (!filter_) return reply_for(Fault::no_filter);
  if (argument.size() > longest_explained) return {"explain takes at most 256 KiB", ErrorCode::length};
  Reply reply;
  const Fault fault = explain_report(*filter_, argument, reply.text);
  return fault == Fault::none ? reply : reply_for(fault);
}

Reply Commands::begin() {
  if (transaction_) return mistake("a transaction is open already");
  if (!filter_) return reply_for(Fault::no_filter);
  transaction_ = std::make_shared<engine::Claimant>(filter_);
  deadline_ = host_.environment.clock.steady() + host_.transaction_timeout;
  return ok();
}

std::optional<Reply> Commands::commit(Errand& errand) {
  if (!transaction_) return mistake("no transaction is open; send begin first");
  errand.filter = transaction_->filter();
  errand.work = [claimant = std::move(transaction_)] { return reply_for(claimant->take().commit()); };
  return std::nullopt;
}

std::optional<Reply> Commands::administer(const std::string& word, std::string_view argument,
                                          Errand& errand) {
  if (!dialect_.is_administrator || dialect_.read_only) {
    return Reply{
        word + " is only for root or the daemon's own user, over a Unix socket that is not read_only",
        ErrorCode::denied};
  }
  if (word == "reload") {
    errand = errand_for(host_.reload);
  } else if (word == "save") {
    errand = errand_for([filters = host_.filters.all()] { try_each(filters, &engine::Filter::save); });
  } else {
    const std::shared_ptr<engine::Filter> filter = host_.filters.find(lower_case(argument));
    if (!filter) return no_such_filter(argument);
    errand = errand_for([filter] { filter->clear(); });
  }
  return std::nullopt;
}

}  // namespace dedupd::protocol
