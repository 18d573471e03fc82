#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/budget.hpp"
#include "filter/bloom.hpp"
#include "filter/shape.hpp"

namespace dedupd::filter {

struct Generation {
  /// Throws std::bad_alloc. Takes its memory from the budget even past the limit.
  Generation(const GenerationInfo& description, Budget& memory)
      : info(description), bloom(description.geometry), lease(memory) {
    lease.resize(info.geometry.bytes());
  }

  void count_keys(std::uint64_t count, Duration now) {
    if (info.keys == 0) info.first_key = now;
    info.last_key = std::max(info.last_key, now);
    info.keys += count;
  }

  GenerationInfo info;
  Bloom bloom;
  Lease lease;
};

/// A filter's live generations, oldest first. The newest takes the inserts. Not thread-safe.
class Generations {
 public:
  /// Shared, so that a save can finish reading a generation that has been dropped.
  using List = std::vector<std::shared_ptr<Generation>>;

  Generations(const Shape& shape, Budget& memory) : shape_(shape), memory_(memory) {}

  [[nodiscard]] const List& list() const { return list_; }
  [[nodiscard]] std::vector<GenerationInfo> infos() const;
  [[nodiscard]] std::uint64_t next_id() const { return next_id_; }
  /// Changes whenever a generation is opened, sealed or dropped.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  /// Seals the newest generation if it is a quarter window old, and drops those whose window has passed.
  void age(Duration now);

  /// How many more keys the newest generation takes.
  [[nodiscard]] std::uint64_t room() const;

  /// Opens a generation if that is needed for `room() >= keys`. False if the filter is full.
  bool make_room(std::uint64_t keys, Duration now);

  /// Whether `make_room` would succeed.
  [[nodiscard]] bool can_make_room(std::uint64_t keys, Duration now) const;

  void clear();

  /// The list becomes `wanted`. A generation that is already here keeps its bits and counts.
  void restore(std::span<const GenerationInfo> wanted, std::uint64_t next_id);

  /// After loading: seals the newest generation, and returns true, if it was opened under other settings.
  bool seal_if_outdated();

 private:
  struct Step;
  [[nodiscard]] Step plan_step(std::uint64_t keys, Duration now) const;
  void seal_newest();

  Shape shape_;
  Budget& memory_;
  List list_;
  std::uint64_t next_id_ = 1;
  std::uint64_t revision_ = 0;
};

}  // namespace dedupd::filter
