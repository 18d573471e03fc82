#include <fmt/format.h>

#include <array>

#include "simulation/client.hpp"
#include "simulation/sink.hpp"

namespace dedupd::simulation {
namespace {

using namespace std::chrono_literals;

const char* listener_of(Route route) {
  return std::array{"lines", "http", "echo"}.at(static_cast<std::size_t>(route));
}

class Shipper final : public Client {
 public:
  Shipper(Scene& scene, Route route, std::vector<Use*>& sent_blindly)
      : Client(scene, listener_of(route)), route_(route), echoes_(scene.history) {
    std::size_t bytes = 0;
    for (std::uint64_t events = 1 + scene.chance.below(scene.chance.among({5, 60})); events > 0; --events) {
      uses_.push_back(&scene.make_event({.filter = "default", .way = Way::forward, .client = id_}));
      bytes += uses_.back()->line.size() + 1;
    }
    if (route == Route::http) {
      half_closes_ = false;
      write(fmt::format("POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n\r", bytes), [] {});
    }
    for (Use* use : uses_) {
      write(use->line, [this, use, &sent_blindly] {
        use->judged.from = history_.now;
        if (route_ == Route::lines) sent_blindly.push_back(use);
      });
    }
  }

 private:
  void take_input() override {
    if (route_ == Route::echo) echoes_.take_lines(wire_);
  }

  void conclude(bool is_orderly) override {
    const bool is_acknowledged =
        route_ == Route::http ? wire_.received.starts_with("HTTP/1.1 200") : is_orderly;
    history_.note(fmt::format("{}: {}", listener_of(route_), is_acknowledged ? "acknowledged" : "failed"));
    if (!is_acknowledged && route_ == Route::lines && !has_given_up_ &&
        !history_.has_trouble({opened_, history_.now}))
      throw Violation("client " + std::to_string(id_) + " was cut off without cause");
    if (!is_acknowledged) return;
    // Events that go back to their sender are committed just after, unless it kept them waiting too long.
    const bool is_echo = route_ == Route::echo;
    for (Use* use : uses_) {
      use->judged.to = std::min(use->judged.to, history_.now);
      use->released = is_echo ? history_.now.after(1ns) : history_.now;
      use->is_confirmed = !is_echo || history_.now < opened_.after(transaction_timeout);
      if (use->answer == Answer::none) use->answer = Answer::seen;  // Until a sink says otherwise.
      if (use->recorded) use->recorded->to = use->released;
    }
  }

  Route route_;
  std::vector<Use*> uses_;
  Arrivals echoes_;
};

}  // namespace

std::unique_ptr<Client> make_shipper(Scene& scene, Route route, std::vector<Use*>& sent_blindly) {
  return std::make_unique<Shipper>(scene, route, sent_blindly);
}

}  // namespace dedupd::simulation
