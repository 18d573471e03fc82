#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "net/destination.hpp"
#include "store/file_system.hpp"

namespace dedupd::net {

/// The events that a stop could not deliver: a file for each origin, until they have gone out.
class KeptEvents {
 public:
  KeptEvents(store::FileSystem& files, const std::string& state_dir)
      : files_(files), folder_(state_dir + "/undelivered.d") {}

  /// Sends what the last stop kept for `origin`, once, and claims its keys in `filter` again. Throws IoError.
  void resume(const std::string& origin, Destination& destination,
              const std::shared_ptr<engine::Filter>& filter);

  /// Warns of those that nobody has resumed.
  void report_orphans();

  /// At a stop, with all that is undelivered. Throws IoError.
  void keep(const std::vector<Parcel>& parcels);

 private:
  std::vector<std::string> origins();
  void remove(const std::string& origin);

  store::FileSystem& files_;
  std::string folder_;
  std::set<std::string> resumed_;
  std::set<std::string> still_on_disk_;
};

}  // namespace dedupd::net
