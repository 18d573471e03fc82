#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/options.hpp"
#include "engine/batch.hpp"

namespace dedupd::protocol {

using config::Emit;

/// Whether lines that cannot be judged are among what is emitted.
constexpr bool passes_unjudged(Emit emit) {
  return emit == Emit::fresh || emit == Emit::tagged;
}

/// Appends what `emit` calls for. `events` are decided, and lie in `text`, whose first line has the
/// number `first_line`.
void emit_events(Emit emit, std::string_view text, std::span<const engine::Event> events,
                 std::uint64_t first_line, std::string& out);

// For a command on line `line`. `emit` is verdicts or json.
void write_reply(Emit emit, std::uint64_t line, std::string_view reply, std::string& out);
void write_error(Emit emit, std::uint64_t line, ErrorCode code, std::string_view sentence, std::string& out);

/// Reads one line of `emit = verdicts` into an event. False if it is no verdict or known error.
bool read_verdict(std::string_view reply, engine::Event& event);

}  // namespace dedupd::protocol
