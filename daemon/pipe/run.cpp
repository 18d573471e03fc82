#include "pipe/run.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "base/line_file.hpp"
#include "base/text.hpp"
#include "config/resolve.hpp"
#include "pipe/input.hpp"
#include "pipe/judge.hpp"
#include "pipe/output.hpp"
#include "pipe/report.hpp"
#include "protocol/replies.hpp"
#include "protocol/wrong_form.hpp"

namespace dedupd::pipe {
namespace {

using config::Emit;

/// A chunk on its way from reading through parsing to writing.
struct Slot {
  protocol::Chunk chunk;
  Place place;
  engine::Batch batch;
};

/// The last stage, which takes the slots in order.
class Writer {
 public:
  Writer(const config::ListenerOptions& options, const Input& input, Judge& judge, Output& output,
         Report& report)
      : options_(options), input_(input), judge_(judge), output_(output), report_(report) {
    if (!options.seen_to) return;
    seen_to_.emplace(options.seen_to->host);
    seen_to_->append({});
  }

  void take(Slot& slot) {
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

  void finish() {
    end_file();
    if (seen_to_) seen_to_->sync();
  }

 private:
  void begin_file(const Slot& slot) {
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

  void end_file() const {
    if (line_ == 2 && !advice_.empty()) spdlog::warn("{} was taken as one line; {}", name_, advice_);
  }

  void advance(std::uint64_t lines) {
    line_ += lines;
    overall_line_ += lines;
  }

  void write(std::string_view text, std::span<const engine::Event> events) {
    if (seen_to_) {
      bytes_.clear();
      protocol::emit_events(Emit::seen, text, events, 0, bytes_);
      const std::string_view lines = bytes_;
      seen_to_->append({&lines, 1});
    }
    bytes_.clear();
    protocol::emit_events(options_.emit, text, events, overall_line_, bytes_);
    output_.write(bytes_);
  }

  const config::ListenerOptions& options_;
  const Input& input_;
  Judge& judge_;
  Output& output_;
  Report& report_;
  std::optional<LineFile> seen_to_;
  std::string bytes_;
  std::size_t file_ = SIZE_MAX;
  std::string name_;
  std::uint64_t line_ = 1;
  std::uint64_t overall_line_ = 1;
  std::string_view advice_;
};

Remember when_to_remember(const Options& options, const Input& input) {
  if (options.dry_run ||
      (!options.connect && options.settings.filter.persistence == store::Persistence::none))
    return Remember::never;
  return input.total_bytes() || !options.output.empty() ? Remember::at_the_end : Remember::as_written;
}

std::unique_ptr<Judge> make_judge(Options& options, const Input& input, engine::Environment& environment,
                                  Remember remember) {
  engine::FilterOptions& filter = options.settings.filter;
  // A filter that ends with the run need not be larger than the input could fill.
  const std::optional<std::uint64_t> most_lines = input.most_lines();
  if (most_lines && !options.has_size && filter.persistence == store::Persistence::none &&
      !filter.shape.has_window() && filter.shape.when_full == filter::WhenFull::grow) {
    filter.shape.capacity = std::min(filter.shape.capacity, *most_lines);
  }
  if (!options.connect) {
    config::check_memory({filter}, options.settings.daemon.max_memory);
    return make_local_judge(filter, environment, remember);
  }
  auto judge = make_remote_judge(*options.connect, options.settings.listener.input, filter.shape, environment,
                                 remember);
  const key::KeySpec& key = judge->scheme().spec;
  if (options.has_key && key.text() != filter.key.text()) {
    throw ConfigError("with --connect the key is the daemon's, and that is '" + key.text() + "'");
  }
  filter.key = key;
  config::check_emit(options.settings.listener, filter);
  return judge;
}

}  // namespace

void run(Options options) {
  const config::DaemonOptions& limits = options.settings.daemon;
  engine::Environment environment{system_clock(), store::posix_file_system(), engine::Workers(limits.threads),
                                  Budget(limits.max_memory), Budget(limits.buffer_memory())};
  Input input(options.files, limits.max_line, environment.buffer_memory);
  Output output(options.output);
  if (input.includes(output.descriptor())) throw UsageError("the output is one of the input files");
  if (const auto& seen_to = options.settings.listener.seen_to) {
    const Descriptor existing(::open(seen_to->host.c_str(), O_PATH | O_CLOEXEC));
    if (input.includes(existing.get())) throw UsageError("--seen-to is one of the input files");
  }
  const Remember remember = when_to_remember(options, input);
  const std::unique_ptr<Judge> judge = make_judge(options, input, environment, remember);
  const config::ListenerOptions& listener = options.settings.listener;
  Report report(judge->scheme().spec, input.total_bytes(),
                ::isatty(STDERR_FILENO) == 1 && ::isatty(output.descriptor()) == 0);
  Writer writer(listener, input, *judge, output, report);

  const engine::Reading reading{
      .scheme = &judge->scheme(), .input = listener.input, .max_line = limits.max_line};
  std::vector<Slot> slots(limits.threads == 1 ? 1 : 2 * std::size_t{limits.threads});
  const auto write = [&](std::size_t i) {
    try {
      writer.take(slots[i]);
    } catch (...) {
      input.interrupt();  // Or a quiet `tail -f` would keep the failure from showing.
      throw;
    }
  };
  environment.workers.pipeline(
      slots.size(),
      {[&](std::size_t i) { return input.next(slots[i].chunk, slots[i].place); },
       [&](std::size_t i) { slots[i].batch.parse(slots[i].chunk.lines, reading, nullptr); }, write});
  input.rethrow_failure();
  writer.finish();
  output.finish(remember != Remember::never);
  report.conclude(protocol::passes_unjudged(listener.emit));
  judge->finish();
}

}  // namespace dedupd::pipe
