#include "base/errors.hpp"
#include "net/connection.hpp"
#include "net/http_response.hpp"
#include "net/status_pages.hpp"
#include "protocol/http_reader.hpp"
#include "protocol/replies.hpp"
#include "protocol/wrong_form.hpp"

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;

constexpr HttpStatus bad_request{"400 Bad Request", ""};
constexpr Duration idle_timeout = 120s;
// Long enough to ride out a reconnection, and short enough for the sender's own retry logic to take over.
constexpr Duration patience_with_absence = 2s;

/// Takes events by POST, or answers /metrics and /healthz; one request at a time.
class HttpConnection final : public Connection {
 public:
  explicit HttpConnection(Arrival arrival)
      : Connection(std::move(arrival)),
        sure_gzip_(services_.sure_gzip_requests),
        head_due_(opened_ + greeting_timeout) {
    reader_.emplace();
  }

 private:
  void advance() override {
    try {
      while (!is_done_ && (exchange_ ? pass_body() : read_head())) {
      }
    } catch (const DataError& error) {
      fail(bad_request, error.what());
    }
  }

  // Each step returns whether another may follow in this turn.

  bool read_head() {
    if (is_backed_up()) return false;
    if (!reader_->read_head(unread_, head_)) {
      if (stopping_ || input_is_over_ || services_.now() >= head_due_) return hang_up();
      return read_more(4096);
    }
    if (head_.has_origin) return refuse({"403 Forbidden", ""}, "requests from web pages are refused");
    if (listener_->serves_status) return answer_status();
    if (listener_->token && !listener_->token->matches(head_.bearer_token)) {
      return refuse(
          {"401 Unauthorized", "WWW-Authenticate: Bearer\r\n"},
          head_.bearer_token.empty() ? "send the header Authorization: Bearer TOKEN" : "wrong token");
    }
    if (head_.method != "POST")
      return fail({"405 Method Not Allowed", "Allow: POST\r\n"}, "POST one JSON event a line");
    if (!head_.encoding.empty() && !head_.is_gzip()) {
      return fail({"415 Unsupported Media Type", "Accept-Encoding: gzip\r\n"},
                  "the only Content-Encoding is gzip");
    }
    if (stopping_) return fail(http_unavailable, "dedupd is stopping");
    if (head_.is_gzip() && !sure_gzip_.try_resize(1) && services_.memory_is_tight())
      return fail(http_unavailable, "no memory is left to unpack another body; send it again");
    if (head_.expects_continue) Connection::reply({.bytes = "HTTP/1.1 100 Continue\r\n\r\n"});
    const config::ListenerOptions& options = listener_->options;
    begin_response(options.emit == config::Emit::verdicts || options.input == engine::Input::text
                       ? plain_text
                       : "application/x-ndjson");
    protocol::Dialect dialect = listener_->dialect();
    dialect.has_commands = false;
    dialect.token.reset();
    start_exchange(std::move(dialect));
    return true;
  }

  bool pass_body() {
    exchange_->work();
    if (!exchange_->failure().empty()) return fail({"413 Content Too Large", ""}, exchange_->failure());
    if (exchange_->is_over() && exchange_->has_delivered_all()) return complete(http_ok);
    limit_claims();
    if (is_backed_up()) return false;
    if (!exchange_->needs_input() || !exchange_->destinations_want_more()) return wait_for_delivery();
    waiting_since_.reset();
    if (reader_->is_done()) {
      exchange_->end_input(true);
      return true;
    }
    // Verdicts are recorded as they are given, so such a request is not asked to come again.
    if (stopping_ && emits_events(listener_->options.emit))
      return fail(http_unavailable, "dedupd is stopping");
    return feed_exchange();
  }

  bool feed_exchange() {
    const std::span<char> space = exchange_->space();
    const std::size_t count = reader_->read_body(unread_, space);
    if (count > 0 && !std::exchange(has_body_, true)) {
      protocol::check_is_text({space.data(), count}, "send the header Content-Encoding: gzip");
    }
    exchange_->received(count);
    if (count > 0) last_progress_ = services_.now();
    if (count > 0 && head_.is_gzip()) {  // A small body may unpack to any size, so it too takes turns.
      exchange_->work();
      wake_soon();
      return false;
    }
    if (count > 0 || reader_->is_done()) return true;
    if (input_is_over_) return fail(bad_request, "the body is cut off");
    if (read_more(space.size())) return true;
    // A client that streams should not have to wait for the end of its body.
    if (head_.is_chunked && response_->gathered_bytes() > 0) response_->start_streaming();
    return false;
  }

  /// Others may be waiting for these keys. A stalled request gives them up; one that goes on and on is
  /// treated as a stream.
  void limit_claims() {
    const Duration now = services_.now();
    const Duration timeout = services_.options.transaction_timeout;
    if (now >= last_progress_ + timeout) response_->release_claims();
    const bool is_long_stream = claims_since_ && last_progress_ >= *claims_since_ + timeout;
    if (is_long_stream || exchange_->is_held()) response_->commit_claims_early();
    claims_since_ = response_->has_claims() ? claims_since_.value_or(now) : std::optional<Duration>();
  }

  bool wait_for_delivery() {
    if (!listener_->forward && !listener_->seen_to) return false;
    if (!waiting_since_) waiting_since_ = services_.now();
    const Duration waited = services_.now() - *waiting_since_;
    const bool is_hopeless =
        exchange_->destination_is_away() && (stopping_ || waited >= patience_with_absence);
    if (!is_hopeless && waited < services_.options.transaction_timeout) return false;
    return fail(http_unavailable, "the destination has not taken the events; send them again");
  }

  bool answer_status() {
    Page page = status_page(services_, head_);
    begin_response(page.content_type);
    response_->add({.bytes = std::move(page.body)});
    return complete(page.status);
  }

  // The caller sets `unread_` again, once the buffer has stopped moving.
  void drop_used_input() { input_.drop_front(input_.size() - unread_.size()); }

  bool read_more(std::size_t wanted) {
    if (!may_read()) return false;
    drop_used_input();
    const Stream::Transfer transfer = read(input_.space(wanted));
    input_.filled(transfer.bytes);
    unread_ = input_.view();
    input_is_over_ = transfer.state != Stream::State::open;
    return true;
  }

  void begin_response(std::string_view content_type) {
    // Without chunks, only a reset can tell an answer that broke off from a whole one.
    if (!head_.understands_chunks) stream_->reset_on_close(true);
    response_.emplace(head_, content_type, [this](Parcel parcel) { Connection::reply(std::move(parcel)); });
  }

  bool complete(const HttpStatus& status) {
    const bool closes = !head_.keep_alive || stopping_ || !reader_->is_done();
    response_->end(status, closes);
    if (closes) return hang_up();
    end_exchange();
    response_.reset();
    reader_.emplace();
    sure_gzip_.resize(0);
    head_ = {};
    has_body_ = false;
    waiting_since_.reset();
    claims_since_.reset();
    head_due_ = services_.now() + idle_timeout;
    return true;
  }

  /// Verdicts that were given stay in the body, since their keys are recorded. A streamed answer just
  /// lacks its last chunk.
  bool fail(const HttpStatus& status, const std::string& reason) {
    if (!response_) begin_response(plain_text);
    response_->release_claims();
    if (protocol::passes_unjudged(listener_->options.emit)) response_->drop_gathered();
    if (!response_->is_streaming()) response_->add({.bytes = reason + "\n"});
    response_->end(status, true);
    return hang_up(response_->is_streaming() && !head_.understands_chunks ? Ending::reset : Ending::orderly);
  }

  bool refuse(const HttpStatus& status, const std::string& reason) {
    turn_away(std::string(status.line) + ": " + reason);
    return fail(status, reason);
  }

  bool hang_up(Ending ending = Ending::orderly) {
    is_done_ = true;
    finish(ending);
    return false;
  }

  void reply(Parcel parcel) override {
    last_progress_ = services_.now();
    response_->add(std::move(parcel));
    if (response_->gathered_bytes() > (services_.memory_is_tight() ? 4U << 10U : 1U << 20U))
      response_->start_streaming();
  }

  std::optional<Duration> deadline() override {
    if (!exchange_) return is_backed_up() ? std::nullopt : std::optional(head_due_);
    // A destination may go away at any time while we wait.
    if (waiting_since_) return services_.now() + 100ms;
    return response_->has_claims() ? std::optional(last_progress_ + services_.options.transaction_timeout)
                                   : std::nullopt;
  }

  void shrink() override {
    Connection::shrink();
    drop_used_input();
    input_.shrink();
    unread_ = input_.view();
  }

  [[nodiscard]] std::size_t memory_bytes() const override {
    return input_.capacity() + reader_->memory_bytes() + (response_ ? response_->gathered_bytes() : 0);
  }

  protocol::Buffer input_;
  std::string_view unread_;  ///< The end of `input_`.
  bool input_is_over_ = false;
  bool has_body_ = false;
  bool is_done_ = false;
  std::optional<protocol::HttpReader> reader_;
  Lease sure_gzip_;
  protocol::HttpHead head_;
  std::optional<HttpResponse> response_;
  Duration head_due_;
  std::optional<Duration> waiting_since_;
  std::optional<Duration> claims_since_;
  Duration last_progress_{};  ///< In reading or judging the body.
};

}  // namespace

std::shared_ptr<Connection> make_http_connection(Arrival arrival) {
  return std::make_shared<HttpConnection>(std::move(arrival));
}

}  // namespace dedupd::net
