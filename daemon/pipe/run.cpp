#include "pipe/run.hpp"

#include <fcntl.h>

#include "config/checks.hpp"
#include "config/environment.hpp"
#include "pipe/writer.hpp"
#include "protocol/replies.hpp"

namespace dedupd::pipe {
namespace {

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
  engine::Environment environment = config::make_environment(limits);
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
