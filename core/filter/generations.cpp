#include "filter/generations.hpp"

#include <algorithm>
#include <new>

#include "filter/policy.hpp"

namespace dedupd::filter {

/// What opening a generation would do.
struct Generations::Step {
  std::optional<GenerationInfo> next;
  std::vector<GenerationInfo> kept;
};

std::vector<GenerationInfo> Generations::infos() const {
  std::vector<GenerationInfo> infos;
  infos.reserve(list_.size());
  for (const auto& generation : list_) infos.push_back(generation->info);
  return infos;
}

void Generations::age(Duration now) {
  const auto is_timed = [](const GenerationInfo& info) {
    return info.keys > 0 && info.window > Duration::zero();
  };
  if (list_.empty()) return;
  const GenerationInfo& newest = list_.back()->info;
  if (is_timed(newest) && now - newest.first_key >= newest.window / 4) seal_newest();
  revision_ += std::erase_if(list_, [&](const auto& generation) {
    return is_timed(generation->info) && now - generation->info.last_key > generation->info.window;
  });
}

std::uint64_t Generations::room() const {
  if (list_.empty() || list_.back()->info.sealed) return 0;
  if (shape_.when_full == WhenFull::saturate) return UINT64_MAX;
  const GenerationInfo& newest = list_.back()->info;
  return newest.capacity - std::min(newest.keys, newest.capacity);
}

Generations::Step Generations::plan_step(std::uint64_t keys, Duration now) const {
  Step step{std::nullopt, infos()};
  std::erase_if(step.kept, [](const GenerationInfo& info) { return info.keys == 0; });
  step.kept.erase(step.kept.begin(),
                  step.kept.begin() + static_cast<std::ptrdiff_t>(generations_to_forget(shape_, step.kept)));
  std::uint64_t bytes = memory_.available();
  for (const auto& generation : list_) bytes += generation->info.geometry.bytes();
  for (const GenerationInfo& info : step.kept) bytes -= info.geometry.bytes();
  step.next = next_generation(shape_, step.kept, {now, keys, bytes});
  return step;
}

bool Generations::can_make_room(std::uint64_t keys, Duration now) const {
  return room() >= keys || plan_step(keys, now).next.has_value();
}

bool Generations::make_room(std::uint64_t keys, Duration now) {
  if (room() >= keys) return true;
  Step step = plan_step(keys, now);
  if (!step.next) return false;
  step.next->id = next_id_;
  for (GenerationInfo& info : step.kept) info.sealed = true;
  step.kept.push_back(*step.next);
  try {
    restore(step.kept, next_id_ + 1);
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

void Generations::clear() {
  restore({}, next_id_);
}

void Generations::restore(std::span<const GenerationInfo> wanted, std::uint64_t next_id) {
  List list;
  for (const GenerationInfo& info : wanted) {
    const auto known =
        std::ranges::find(list_, info.id, [](const auto& generation) { return generation->info.id; });
    list.push_back(known != list_.end() ? *known : std::make_shared<Generation>(info, memory_));
  }
  for (std::size_t i = 0; i < list.size(); ++i) list[i]->info.sealed = wanted[i].sealed;
  list_ = std::move(list);
  next_id_ = next_id;
  ++revision_;
}

bool Generations::seal_if_outdated() {
  if (list_.empty()) return false;
  const GenerationInfo& newest = list_.back()->info;
  const bool outdated = newest.window != shape_.window || newest.geometry.layout != shape_.layout() ||
                        !has_asked_ceiling(shape_, newest) || newest.expected != expected_keys(shape_);
  if (outdated) seal_newest();
  return outdated;
}

void Generations::seal_newest() {
  if (list_.back()->info.sealed) return;
  list_.back()->info.sealed = true;
  ++revision_;
}

}  // namespace dedupd::filter
