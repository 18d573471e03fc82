#include "pipe/writer.hpp"

#include <spdlog/spdlog.h>

#include "protocol/replies.hpp"
#include "protocol/wrong_form.hpp"

namespace dedupd::pipe {

Writer::Writer(const config::ListenerOptions& options, const Input& input, Judge& judge, Output& output,
               Report& report)
    : options_(options), input_(input), judge_(judge), output_(output), report_(report) {
  if (!options.seen_to) return;
  seen_to_.emplace(options.seen_to->host);
  seen_to_->append({});
}

void Writer::take(Slot& slot) {
  if (file_ != slot.place.file) begin_file(slot);
  if (slot.chunk.new_fault != Fault::none) {
    const engine::Event unread{.key = {}, .fault = slot.chunk.new_fault};
    report_.count({&unread, 1}, name_, line_);
    if (!emits_events(options_.emit)) write({}, {&unread, 1});
    advance(1);
  }
  if (protocol::passes_unjudged(options_.emit)) output_.write(slot.chunk.piece);
  judge_.judge(slot.batch, [&](std::span<const engine::Event> events) {
    report_.count(events, name_, line_);
    write(slot.batch.text(), events);
  });
  advance(slot.batch.lines());
  report_.show_progress(slot.place.bytes_read);
}

void Writer::finish() {
  end_file();
  if (seen_to_) seen_to_->sync();
}

void Writer::begin_file(const Slot& slot) {
  end_file();
  file_ = slot.place.file;
  name_ = input_.name_of(file_);
  line_ = 1;
  const std::string_view start = slot.chunk.buffer.view();
  const bool is_json = options_.input == engine::Input::json;
  try {
    protocol::check_is_text(start, "give the file a name that ends in .gz, or pipe it through zcat");
    if (is_json) protocol::check_is_not_pretty(start);
  } catch (const DataError& error) {
    throw DataError(name_ + ": " + error.what());
  }
  advice_ = protocol::advice_for_only_line(start, is_json);
}

void Writer::end_file() const {
  if (line_ == 2 && !advice_.empty()) spdlog::warn("{} was taken as one line; {}", name_, advice_);
}

void Writer::advance(std::uint64_t lines) {
  line_ += lines;
  overall_line_ += lines;
}

void Writer::write(std::string_view text, std::span<const engine::Event> events) {
  if (seen_to_) {
    bytes_.clear();
    protocol::emit_events(config::Emit::seen, text, events, 0, bytes_);
    const std::string_view lines = bytes_;
    seen_to_->append({&lines, 1});
  }
  bytes_.clear();
  protocol::emit_events(options_.emit, text, events, overall_line_, bytes_);
  output_.write(bytes_);
}

}  // namespace dedupd::pipe
