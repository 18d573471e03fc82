#include "simulation/client.hpp"

#include <fmt/format.h>

#include <array>

#include "net/endpoint.hpp"
#include "simulation/machine.hpp"

namespace dedupd::simulation {

using namespace std::chrono_literals;

Use& Scene::make_event(Use like) {
  if (chance.one_in(20)) return make_event(std::move(like), no_key);
  if (chance.one_in(5)) ++newest_key;
  const std::uint64_t reach = std::min(chance.among<std::uint64_t>({2, 8, 30, 1000}), newest_key);
  return make_event(std::move(like), newest_key - chance.below(reach));
}

Use& Scene::make_event(Use like, std::uint64_t key) {
  like.number = history.uses.size();
  like.key = key;
  std::string rest = fmt::format(R"("id":{},"pad":"{}"}})", key, std::string(chance.below(200), 'x'));
  if (key == no_key) {
    // With an id that is yet to come, so that it shows if this line is recorded.
    const std::string start = fmt::format(R"("id":{},"pad":")", newest_key + 1);
    std::tie(like.defect, rest) = chance.among<std::pair<std::string, std::string>>(
        {{"json", start}, {"key", R"("other":1})"}, {"length", start + std::string(max_line, 'x') + "\"}"}});
  }
  like.line = fmt::format(R"({{"n":{},{})", like.number, rest);
  return history.uses.emplace_back(std::move(like));
}

void Wire::receive() {
  std::array<char, 8192> block;  // NOLINT(*-member-init): only what was received is read.
  while (!has_ended) {
    const ssize_t count = ::recv(socket.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    if (count > 0) received.append(block.data(), static_cast<std::size_t>(count));
    has_ended = count <= 0;
    was_reset = was_reset || count < 0 || std::erase(received, reset_mark) > 0;
  }
}

void Wire::close() {
  ::shutdown(socket.get(), SHUT_RD);
  receive();
  socket = {};
}

std::optional<std::string> Wire::take_line() {
  const std::size_t end = received.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = received.substr(0, end);
  received.erase(0, end + 1);
  return line;
}

Client::Client(Scene& scene, const std::string& listener)
    : scene_(scene), history_(scene.history), id_(++scene.last_id), opened_(history_.now) {
  const net::Endpoint endpoint =
      net::resolve(config::parse_address("unix:" + scene.folder + "/" + listener)).front();
  wire_.socket = endpoint.open_socket();
  wire_.has_ended = wire_.was_reset = ::connect(wire_.socket.get(), endpoint.raw(), endpoint.length) != 0;
}

void Client::write(const std::string& line, std::function<void()> on_sent, const char* line_end) {
  milestones_.emplace_back(script_.size() + line.size(), std::move(on_sent));
  script_ += line + line_end;
}

void Client::send_a_piece() {
  const std::size_t most = 1 + scene_.chance.below(scene_.chance.among({20, 300, 1000, 10'000}));
  const std::string_view piece = std::string_view(script_).substr(sent_, most);
  const ssize_t count = ::send(wire_.socket.get(), piece.data(), piece.size(), MSG_NOSIGNAL);
  if (count <= 0) return;
  sent_ += static_cast<std::size_t>(count);
  for (; !milestones_.empty() && milestones_.front().first <= sent_; milestones_.pop_front())
    milestones_.front().second();
  if (has_sent_all() && half_closes_) ::shutdown(wire_.socket.get(), SHUT_WR);
}

bool Client::step() {
  Chance& chance = scene_.chance;
  if (!scene_.is_calm && chance.one_in(40))
    stalled_until_ =
        history_.now.after(chance.up_to(chance.among<Duration>({100ms, 2 * transaction_timeout})));
  if (!scene_.is_calm && history_.now < stalled_until_) return true;
  if (!has_sent_all()) send_a_piece();
  const bool gives_up = !scene_.is_calm && chance.one_in(80);
  gives_up ? wire_.close() : wire_.receive();
  has_given_up_ = gives_up;
  take_input();
  if (wire_.has_ended) conclude(has_sent_all() && !gives_up && !wire_.was_reset);
  return !wire_.has_ended;
}

}  // namespace dedupd::simulation
