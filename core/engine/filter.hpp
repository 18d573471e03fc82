#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/claim_table.hpp"
#include "engine/environment.hpp"
#include "engine/event.hpp"
#include "engine/key_list.hpp"
#include "engine/options.hpp"
#include "engine/shards.hpp"
#include "engine/stats.hpp"
#include "engine/tally.hpp"
#include "key/key_reader.hpp"
#include "store/store.hpp"

namespace dedupd::engine {

class Claimant;

/// Events of one sender, none of them a command, to be decided in order.
struct Request {
  std::span<Event> events;
  Claimant* claimant = nullptr;  ///< With one, `fresh` is a claim and nothing is recorded.
  bool stop_at_held = false;
  // Set by the filter.
  std::size_t decided = 0;  ///< All events, unless it stopped at a held one.
};

struct Explanation {
  bool seen = false;
  std::vector<std::uint64_t> bits;  ///< In the newest array.
};

/// A named filter: its generations, stored state and claims. Thread-safe; it decides one batch at a time.
class Filter {
 public:
  /// Loads the state. A damaged one leaves a filter that judges nothing. Throws ConfigError for a changed
  /// key, and IoError for a folder that cannot be locked.
  /// Windows run on `own_clock`, if there is one.
  Filter(FilterOptions options, Environment& environment, std::shared_ptr<const Clock> own_clock = nullptr);
  ~Filter();

  [[nodiscard]] const FilterOptions& options() const { return options_; }
  [[nodiscard]] const key::KeyScheme& scheme() const { return *scheme_; }
  /// Why the state could not be loaded; empty if it could.
  [[nodiscard]] const std::string& damage() const { return damage_; }

  /// Gives each event its verdict or a fault. The requests share one journal write.
  void decide(std::span<Request* const> requests);
  void decide(Request& request);

  /// Records keys whose events were delivered in another process.
  Fault replay(std::span<const Fingerprint> keys);

  /// Counts a line that was refused before it reached the filter.
  void count_refusal(Fault fault);

  Fault explain(const Fingerprint& key, Explanation& explanation);
  Stats stats();

  /// Moves windows on and syncs the journal. To be called at least twice a second.
  void tick();
  void save_if_due();
  /// These two wait for the disk, and throw Failure.
  void save();
  void clear();

  /// Stops judging, saves, and lets go of the folder and the memory. Throws IoError if keys were lost.
  void close();

 private:
  friend class Claims;
  class Decision;

  void load();
  void note_progress(std::uint64_t bytes);
  std::shared_ptr<store::Store> store();
  // The rest need the mutex.
  bool make_room(std::uint64_t keys, Duration now);
  bool record(std::span<const Fingerprint> keys, Duration now);
  Fault record_delivered(std::span<const Fingerprint> keys);
  void warn_of_input();

  const FilterOptions options_;
  Environment& environment_;
  std::shared_ptr<const Clock> own_clock_;
  store::LiveState state_;
  std::shared_ptr<store::Store> store_;
  std::optional<key::KeyScheme> scheme_;
  std::string damage_;
  Fault refusal_ = Fault::none;  ///< What every event gets, if anything.
  Shards shards_;
  KeyList fresh_keys_;
  ClaimTable claims_;
  Tally tally_;
  bool was_full_ = false;
  bool is_saturated_ = false;
  bool loading_ = true;
  std::uint64_t loaded_bytes_ = 0;
  Duration last_progress_;
};

}  // namespace dedupd::engine
