#include "pipe/remote_judge.hpp"

namespace dedupd::pipe {

using engine::Event;
using engine::Verdict;

Events fresh_among(std::span<Event> events) {
  Events fresh;
  for (Event& event : events) {
    if (event.is(Verdict::fresh)) fresh.push_back(&event);
  }
  return fresh;
}

bool is_held(const Event* event) {
  return event->is(Verdict::held);
}

std::string encode_fresh(const RemoteFilter& remote, const engine::Batch& batch, std::span<Event> events) {
  std::string lines;
  for (const Event* event : fresh_among(events)) remote.encode(batch.line_of(*event), lines);
  return lines;
}

void check_remembered(bool remembered) {
  if (!remembered)
    throw IoError("all events were written, but the daemon could not record some keys; see its log");
}

std::unique_ptr<Judge> make_remote_judge(net::ClientOptions options, engine::Input input,
                                         const filter::Shape& shape, engine::Environment& environment,
                                         Remember remember) {
  auto remote = std::make_unique<RemoteFilter>(std::move(options), input);
  if (remember == Remember::as_written) return make_stream_judge(std::move(remote));
  return make_whole_run_judge(std::move(remote), shape, environment, remember == Remember::at_the_end);
}

}  // namespace dedupd::pipe
