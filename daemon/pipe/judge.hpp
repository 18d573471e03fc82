#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/batch.hpp"
#include "engine/environment.hpp"
#include "engine/options.hpp"
#include "net/client.hpp"

namespace dedupd::pipe {

/// When keys are remembered beyond the run.
enum class Remember : std::uint8_t {
  never,
  as_written,  ///< After each batch is written.
  at_the_end,  ///< Once the whole run has succeeded.
};

/// Gives a run's events their verdicts, and remembers keys only after their events are delivered.
class Judge {
 public:
  /// Writes out events that have their verdicts. If it throws, they are not remembered.
  using Deliver = std::function<void(std::span<const engine::Event>)>;

  virtual ~Judge() = default;
  [[nodiscard]] virtual const key::KeyScheme& scheme() const = 0;
  /// Delivers all of the batch, in order, in one call or several.
  virtual void judge(engine::Batch& batch, const Deliver& deliver) = 0;
  /// All output is delivered. Throws IoError if some keys could not be remembered.
  virtual void finish() = 0;
};

/// With a filter in this process. Throws Failure.
std::unique_ptr<Judge> make_local_judge(engine::FilterOptions options, engine::Environment& environment,
                                        Remember remember);

/// With a daemon's filter. `shape` sizes the filter of the run's own keys, if it needs one. Throws Failure.
std::unique_ptr<Judge> make_remote_judge(net::ClientOptions options, engine::Input input,
                                         const filter::Shape& shape, engine::Environment& environment,
                                         Remember remember);

}  // namespace dedupd::pipe
