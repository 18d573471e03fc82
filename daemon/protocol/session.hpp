#pragma once

#include <optional>
#include <string>

#include "engine/batch.hpp"
#include "engine/claims.hpp"
#include "protocol/commands.hpp"
#include "protocol/dialect.hpp"
#include "protocol/framer.hpp"

namespace dedupd::protocol {

/// What a session has produced. Its owner takes it after each `advance`.
struct Output {
  std::string emitted;
  std::string dropped;    ///< For seen_to.
  engine::Claims claims;  ///< To be committed once `emitted` is delivered.
};

/// One sender's stream of lines, as a state machine with no socket: bytes go in, and `advance` says what it
/// needs next.
class Session {
 public:
  enum class Need : std::uint8_t {
    input,     ///< Put more bytes into `framer()`, or end it.
    output,    ///< Take the output; a piece of an over-long line comes alone.
    decision,  ///< Have `commands().filter()` decide `request()`.
    errand,    ///< Run `errand()`, and pass its reply to `finish_errand`.
    patience,  ///< The next event is claimed by someone else. Deliver what came before it, and wait a little.
    nothing,   ///< The client has quit.
  };

  Session(Dialect dialect, Host& host);

  /// It asks for its output to be taken once that has about `most_output` bytes.
  Need advance(std::size_t most_output = 1U << 20U);

  Framer& framer() { return framer_; }
  Output& output() { return output_; }
  engine::Request& request() { return request_; }
  Errand& errand() { return errand_; }
  void finish_errand(const Reply& answer);
  Commands& commands() { return commands_; }

  /// From now on an event that someone else has claimed is let through.
  void stop_waiting_for_others() { request_.stop_at_held = false; }

  /// The number of bytes that makes a batch of a good size, going by the lines so far.
  [[nodiscard]] std::size_t batch_bytes() const { return batch_bytes_; }
  [[nodiscard]] std::size_t memory_bytes() const;
  /// Frees spare memory. Only while it needs input.
  void shrink();

 private:
  bool collect_verdicts();
  void take_piece();
  void parse_lines(std::size_t most_bytes);
  void authenticate();
  bool run_command(const engine::Event& event);
  bool prepare_request();
  void refuse_line(Fault fault);
  void reply(const Reply& reply);

  const Dialect dialect_;
  Host& host_;
  Commands commands_;
  std::optional<engine::Claimant> claimant_;  ///< Where events are passed on.
  Framer framer_;
  Chunk chunk_;  ///< Its views shrink as they are used.
  engine::Batch batch_;
  std::size_t next_event_ = 0;
  std::uint64_t first_line_ = 1;  ///< Of the batch.
  std::uint64_t reply_line_ = 0;
  std::size_t batch_bytes_;
  std::size_t parse_bytes_ = SIZE_MAX;
  engine::Request request_;
  Errand errand_;
  Output output_;
};

}  // namespace dedupd::protocol
