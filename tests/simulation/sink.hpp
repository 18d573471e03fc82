#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulation/client.hpp"

namespace dedupd::simulation {

/// Enters the events that reach one place in the history, and checks their bytes and their order.
class Arrivals {
 public:
  explicit Arrivals(History& history) : history_(history), last_look_(history.now) {}

  /// `wire` has all that has come since the last call.
  void take_lines(Wire& wire);
  void take_lines(std::vector<Wire>& wires);

 private:
  void take(const std::string& line);

  History& history_;
  Moment last_look_;
  std::map<std::uint64_t, std::uint64_t> latest_;  ///< Event numbers, by client.
};

/// A receiver on a Unix socket, which may stall, break its connections or go away.
class SocketSink {
 public:
  SocketSink(Scene& scene, const std::string& name);

  [[nodiscard]] std::string address() const { return "unix:" + path_; }
  void step();
  void misbehave();

 private:
  void accept_and_read();

  Scene& scene_;
  std::string path_;
  Descriptor listener_;
  std::vector<Wire> wires_;
  Arrivals arrivals_;
  Moment asleep_until_;
};

class FileSink {
 public:
  explicit FileSink(Scene& scene);

  [[nodiscard]] std::string address() const { return "file:" + path_; }
  void step();

 private:
  std::string path_;
  Wire file_;
  Arrivals arrivals_;
};

}  // namespace dedupd::simulation
