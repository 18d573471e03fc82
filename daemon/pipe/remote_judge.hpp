#pragma once

// The two ways to judge a run with a daemon's filter, and what they share.

#include <vector>

#include "pipe/judge.hpp"
#include "pipe/remote_filter.hpp"

namespace dedupd::pipe {

std::unique_ptr<Judge> make_stream_judge(std::unique_ptr<RemoteFilter> remote);

/// `shape` sizes the filter of the run's own keys.
std::unique_ptr<Judge> make_whole_run_judge(std::unique_ptr<RemoteFilter> remote, const filter::Shape& shape,
                                            engine::Environment& environment, bool remembers);

using Events = std::vector<engine::Event*>;

Events fresh_among(std::span<engine::Event> events);
bool is_held(const engine::Event* event);

/// The lines that make the daemon record the fresh ones of `events`.
std::string encode_fresh(const RemoteFilter& remote, const engine::Batch& batch,
                         std::span<engine::Event> events);

/// Throws IoError if not.
void check_remembered(bool remembered);

}  // namespace dedupd::pipe
