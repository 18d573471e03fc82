#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/line_file.hpp"
#include "pipe/input.hpp"
#include "pipe/judge.hpp"
#include "pipe/output.hpp"
#include "pipe/report.hpp"

namespace dedupd::pipe {

/// A chunk on its way from reading through parsing to writing.
struct Slot {
  protocol::Chunk chunk;
  Place place;
  engine::Batch batch;
};

/// The last stage of a run: takes the slots in order, has them judged, and writes what is emitted. Calls
/// throw Failure.
class Writer {
 public:
  Writer(const config::ListenerOptions& options, const Input& input, Judge& judge, Output& output,
         Report& report);

  void take(Slot& slot);
  void finish();

 private:
  void begin_file(const Slot& slot);
  void end_file() const;
  void advance(std::uint64_t lines);
  void write(std::string_view text, std::span<const engine::Event> events);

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

}  // namespace dedupd::pipe
