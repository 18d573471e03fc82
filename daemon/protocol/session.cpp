#include "protocol/session.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "protocol/replies.hpp"
#include "protocol/words.hpp"

namespace dedupd::protocol {
namespace {

using engine::Event;
using engine::Op;

// Enough to keep the workers busy, and little enough that a quiet client does not wait long behind it.
constexpr std::size_t batch_lines = 8192;
constexpr std::size_t smallest_batch_bytes = 32U << 10U;
constexpr std::size_t largest_batch_bytes = 1U << 20U;

}  // namespace

Session::Session(Dialect dialect, Host& host)
    : dialect_(std::move(dialect)),
      host_(host),
      commands_(dialect_, host),
      framer_(host.max_line, host.environment.buffer_memory),
      batch_bytes_(smallest_batch_bytes) {
  if (passes_unjudged(dialect_.emit) && commands_.filter()) {
    claimant_.emplace(commands_.filter());
    request_.stop_at_held = true;
  }
}

Session::Need Session::advance(std::size_t most_output) {
  if (!request_.events.empty() && !collect_verdicts()) return Need::patience;
  for (;;) {
    commands_.expire_if_due();
    if (commands_.has_quit()) return Need::nothing;
    if (output_.emitted.size() > most_output) return Need::output;
    if (next_event_ < batch_.events().size()) {
      const Event& event = batch_.events()[next_event_];
      if (event.op != Op::command) {
        if (prepare_request()) return Need::decision;
      } else if (!run_command(event)) {
        return Need::errand;
      }
    } else if (!chunk_.piece.empty()) {
      if (output_.emitted.empty()) take_piece();
      if (!output_.emitted.empty()) return Need::output;
    } else if (!chunk_.lines.empty()) {
      // An error can be forty times as long as its line.
      const std::size_t most_bytes = most_output < largest_batch_bytes ? most_output / 40 : SIZE_MAX;
      commands_.is_authenticated() ? parse_lines(most_bytes) : authenticate();
    } else if (!framer_.take(chunk_)) {
      return Need::input;
    }
  }
}

/// False if the filter stopped at a held event.
bool Session::collect_verdicts() {
  const std::span<Event> decided = request_.events.first(request_.decided);
  emit_events(dialect_.emit, batch_.text(), decided, first_line_, output_.emitted);
  if (dialect_.keeps_dropped) emit_events(Emit::seen, batch_.text(), decided, first_line_, output_.dropped);
  if (claimant_) output_.claims.add(claimant_->take());
  next_event_ += decided.size();
  return std::exchange(request_.events, {}).size() == decided.size();
}

/// Puts the events up to the next command in a request. False if they were refused instead.
bool Session::prepare_request() {
  const std::span<Event> rest = std::span(batch_.events()).subspan(next_event_);
  request_.events = {rest.begin(),
                     dialect_.has_commands ? std::ranges::find(rest, Op::command, &Event::op) : rest.end()};
  request_.claimant = claimant_ ? &*claimant_ : commands_.transaction();
  const Fault refusal = commands_.refusal();
  if (refusal == Fault::none) return true;
  for (Event& event : request_.events) event.fault = refusal;
  request_.decided = request_.events.size();
  collect_verdicts();
  return false;
}

void Session::parse_lines(std::size_t most_bytes) {
  // Without a filter, lines are read only to find commands.
  static const key::KeyScheme unused_scheme({}, {});
  const std::string_view text =
      engine::leading_lines(chunk_.lines, std::min({most_bytes, parse_bytes_, batch_bytes_ + 4096}));
  chunk_.lines.remove_prefix(text.size());
  first_line_ += batch_.lines();
  batch_.parse(text,
               {.scheme = commands_.filter() ? &commands_.filter()->scheme() : &unused_scheme,
                .input = dialect_.input,
                .op = dialect_.read_only ? Op::check : Op::add,
                .max_line = host_.max_line,
                .words = dialect_.has_commands ? read_words : nullptr},
               &host_.environment.workers);
  next_event_ = 0;
  if (parse_bytes_ < largest_batch_bytes) parse_bytes_ = 2 * parse_bytes_ + text.size();
  batch_bytes_ = std::clamp(text.size() / batch_.lines() * batch_lines, smallest_batch_bytes,
                            std::min(2 * batch_bytes_, largest_batch_bytes));
}

/// False if its reply has to wait for an errand.
bool Session::run_command(const Event& event) {
  const std::shared_ptr<engine::Filter> before = commands_.filter();
  ++next_event_;
  reply_line_ = first_line_ + event.line;
  const std::optional<Reply> answer = commands_.run(batch_.line_of(event), errand_);
  if (answer) reply(*answer);
  if (commands_.filter() != before) {
    // What follows was read under the old filter's key. Reading starts small again, so that a client
    // that switches often does not have every line read many times.
    const std::string_view unread = batch_.cut_after(event);
    chunk_.lines = {unread.data(), unread.size() + chunk_.lines.size()};
    parse_bytes_ = 0;
  }
  return answer.has_value();
}

/// A stranger's lines are not worth parsing.
void Session::authenticate() {
  std::string_view line = engine::leading_lines(chunk_.lines, 0);
  chunk_.lines.remove_prefix(line.size());
  reply_line_ = first_line_++ + batch_.lines();
  line = without_byte_order_mark(line);
  if (trim(line).empty()) return;
  const Reply answer = commands_.run(line, errand_).value_or(Reply{});
  if (!emits_events(dialect_.emit)) return reply(answer);
  // This sender reads no replies, and going on would swallow its events.
  if (!commands_.is_authenticated()) commands_.quit();
}

void Session::take_piece() {
  const std::string_view piece = std::exchange(chunk_.piece, {});
  if (chunk_.new_fault != Fault::none) refuse_line(chunk_.new_fault);
  if (!commands_.is_authenticated()) {
    commands_.quit();
  } else if (passes_unjudged(dialect_.emit)) {
    output_.emitted = piece;
  }
}

void Session::refuse_line(Fault fault) {
  reply_line_ = first_line_++ + batch_.lines();
  if (commands_.refusal() == Fault::none) {
    commands_.filter()->count_refusal(fault);
  } else if (fault != Fault::unfinished) {
    fault = commands_.refusal();
  }
  if (!emits_events(dialect_.emit)) reply({std::string(describe(fault).sentence), describe(fault).code});
}

void Session::reply(const Reply& reply) {
  if (reply.error) {
    write_error(dialect_.emit, reply_line_, *reply.error, reply.text, output_.emitted);
  } else if (!reply.text.empty()) {
    write_reply(dialect_.emit, reply_line_, reply.text, output_.emitted);
  }
}

void Session::finish_errand(const Reply& answer) {
  errand_ = {};
  reply(answer);
}

std::size_t Session::memory_bytes() const {
  return framer_.capacity() + chunk_.buffer.capacity() + batch_.memory_bytes();
}

void Session::shrink() {
  first_line_ += batch_.lines();
  batch_ = {};
  next_event_ = 0;
  chunk_ = {};
  framer_.shrink();
}

}  // namespace dedupd::protocol
