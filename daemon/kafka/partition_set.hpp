#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <set>

#include "engine/filter_set.hpp"
#include "kafka/group.hpp"
#include "kafka/partition.hpp"
#include "kafka/progress.hpp"

namespace dedupd::kafka {

/// The filters of the partitions that a member owns, and their caches.
class PartitionSet {
 public:
  /// Takes the first cache folder of the group that no other member on this machine has. Throws IoError.
  PartitionSet(const config::MemberOptions& options, const Group& group, engine::Environment& environment,
               engine::FilterSet& filters, Progress& progress);
  /// Saves the caches.
  ~PartitionSet();

  /// The same for each run that uses the same folder, and otherwise different.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Wall time that cannot step.
  [[nodiscard]] Duration now() const { return environment_.clock.steady() + wall_offset_; }

  /// Comes to own just these, with every key that was ever committed for them. Their earlier owners must be
  /// unable to commit any more. Throws Setback and Failure, and keeps what it has read by then.
  void take_over(const std::set<int>& numbers, Admin& admin, const std::function<void()>& check_stop);

  [[nodiscard]] Partition& at(int number) const { return *partitions_.at(number); }

  /// Moves windows on, and starts to save the caches when that is due. Only once it has taken over.
  void tend();

 private:
  [[nodiscard]] engine::FilterOptions options_for(int number) const;
  void lock_folder();
  [[nodiscard]] std::string stable_tag() const;
  void save_all();
  void remove_unowned_caches() const;
  void drop_all_but(const std::set<int>& numbers);

  const config::MemberOptions& options_;
  const Group& group_;
  engine::Environment& environment_;
  engine::FilterSet& filters_;
  Progress& progress_;
  const Duration wall_offset_;
  std::string folder_;
  std::unique_ptr<store::FolderLock> lock_;
  std::string identity_;
  std::map<int, std::unique_ptr<Partition>> partitions_;
  Duration last_save_;
  Duration last_takeover_{};
  std::future<void> saving_;
};

}  // namespace dedupd::kafka
