#include <optional>

#include "engine/claims.hpp"
#include "engine/upkeep.hpp"
#include "pipe/judge.hpp"

namespace dedupd::pipe {
namespace {

class LocalJudge final : public Judge {
 public:
  LocalJudge(const engine::FilterOptions& options, engine::Environment& environment, Remember remember)
      : filter_(std::make_shared<engine::Filter>(options, environment)), remember_(remember) {
    if (!filter_->damage().empty()) throw IoError(filter_->damage());
    if (remember != Remember::as_written) return;
    claimant_.emplace(filter_);
    filters_.add(filter_);
    upkeep_.emplace(filters_);
  }

  [[nodiscard]] const key::KeyScheme& scheme() const override { return filter_->scheme(); }

  void judge(engine::Batch& batch, const Deliver& deliver) override {
    engine::Request request{batch.events(), claimant_ ? &*claimant_ : nullptr};
    filter_->decide(request);
    deliver(batch.events());
    if (claimant_ && claimant_->take().commit() != Fault::none) has_forgotten_ = true;
  }

  void finish() override {
    if (remember_ == Remember::never) return;
    const bool has_failed =
        has_forgotten_ || filter_->stats().counts.errors[static_cast<std::size_t>(ErrorCode::storage)] > 0;
    upkeep_.reset();
    filter_->close();
    if (has_failed) throw IoError("all events were written, but some keys could not be recorded");
  }

 private:
  std::shared_ptr<engine::Filter> filter_;
  Remember remember_;
  std::optional<engine::Claimant> claimant_;
  engine::FilterSet filters_;
  std::optional<engine::Upkeep> upkeep_;
  bool has_forgotten_ = false;
};

}  // namespace

std::unique_ptr<Judge> make_local_judge(engine::FilterOptions options, engine::Environment& environment,
                                        Remember remember) {
  // A snapshot that is taken only at the end is one claim on the whole run, and costs no memory for each key.
  if (remember != Remember::as_written && options.persistence != store::Persistence::none) {
    options.persistence = store::Persistence::snapshot;
  }
  options.warns_of_input = false;  // The run's report does.
  return std::make_unique<LocalJudge>(options, environment, remember);
}

}  // namespace dedupd::pipe
