#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/destination.hpp"
#include "net/kept_events.hpp"

namespace dedupd::net {

/// The destinations of a daemon. Listeners that name the same one share it, so their lines cannot interleave.
class Destinations {
 public:
  Destinations(Loop& loop, Dispatcher& dispatcher, store::FileSystem& files, const std::string& state_dir)
      : loop_(loop), dispatcher_(dispatcher), kept_(files, state_dir) {}

  /// A new one leads nowhere until it is pointed.
  std::shared_ptr<Route> route(const std::string& origin);

  /// Its undelivered events follow, as do those that the last stop kept, whose keys are claimed in `filter`
  /// again. Throws Failure.
  void point(Route& route, const config::Address& address, const config::TlsFiles& tls,
             const std::shared_ptr<engine::Filter>& filter);

  [[nodiscard]] std::vector<std::shared_ptr<Destination>> all() const;
  [[nodiscard]] bool have_delivered_all() const;

  /// Closes those that no listener uses and that have nothing left to deliver.
  void drop_unused();

  /// Warns of kept events that no listener has taken up.
  void report_orphans() { kept_.report_orphans(); }

  /// Keeps what is undelivered for the next start. Throws IoError.
  void keep_undelivered();

 private:
  struct Entry {
    config::Address address;
    config::TlsFiles tls;
    std::shared_ptr<Destination> destination;
  };

  std::shared_ptr<Destination> get(const config::Address& address, const config::TlsFiles& tls);

  Loop& loop_;
  Dispatcher& dispatcher_;
  KeptEvents kept_;
  std::vector<Entry> entries_;
  std::map<std::string, std::weak_ptr<Route>> routes_;
};

}  // namespace dedupd::net
