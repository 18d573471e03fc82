#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "simulation/chance.hpp"
#include "simulation/history.hpp"

namespace dedupd::simulation {

inline constexpr Duration transaction_timeout = std::chrono::seconds(3);
inline constexpr std::size_t max_line = 400;

/// What the peers of the daemon share.
struct Scene {
  Chance& chance;
  History& history;
  std::string folder;
  bool is_calm = false;  ///< Nobody stalls or gives up any more.
  std::uint64_t newest_key = 1;
  std::uint64_t last_id = 0;

  /// A new event that is not sent yet; usually of a recent key, and now and then one that cannot be judged.
  Use& make_event(Use like);
  Use& make_event(Use like, std::uint64_t key);
};

/// One end of a Unix socket. It never closes with bytes unread, since those count as delivered.
struct Wire {
  Descriptor socket;
  std::string received;
  bool has_ended = false;
  bool was_reset = false;

  void receive();
  void close();
  /// Takes the next whole line from `received`.
  std::optional<std::string> take_line();
};

/// One connection. It sends its script in random pieces, stalls, and may give up half way.
class Client {
 public:
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  /// False once it is over.
  bool step();

 protected:
  Client(Scene& scene, const std::string& listener);

  /// `on_sent` is called once the daemon could act on the line, which may be without its line end.
  void write(const std::string& line, std::function<void()> on_sent, const char* line_end = "\n");
  [[nodiscard]] bool has_sent_all() const { return sent_ == script_.size(); }

  virtual void take_input() = 0;
  /// `is_orderly`: it had sent all, and the daemon closed without a reset.
  virtual void conclude(bool is_orderly) = 0;

  Scene& scene_;
  History& history_;
  const std::uint64_t id_;
  const Moment opened_;
  Wire wire_;
  bool half_closes_ = true;
  bool has_given_up_ = false;

 private:
  void send_a_piece();

  std::string script_;
  std::size_t sent_ = 0;
  std::deque<std::pair<std::size_t, std::function<void()>>> milestones_;
  Moment stalled_until_;
};

/// Asks for verdicts, with and without transactions. An administrator also saves, clears and reloads.
std::unique_ptr<Client> make_asker(Scene& scene, bool administers);
/// Claims every key so far, and expects nobody to hold any.
std::unique_ptr<Client> make_auditor(Scene& scene);

enum class Route : std::uint8_t { lines, http, echo };
/// Sends events to be passed on. Those of `lines` are added to `sent_blindly`.
std::unique_ptr<Client> make_shipper(Scene& scene, Route route, std::vector<Use*>& sent_blindly);

}  // namespace dedupd::simulation
