#include "simulation/sink.hpp"

#include <fcntl.h>

#include <array>
#include <charconv>

#include "base/errors.hpp"
#include "net/endpoint.hpp"

namespace dedupd::simulation {

using namespace std::chrono_literals;

void Arrivals::take_lines(Wire& wire) {
  while (const std::optional<std::string> line = wire.take_line()) take(*line);
  last_look_ = history_.now;
}

void Arrivals::take_lines(std::vector<Wire>& wires) {
  for (Wire& wire : wires) {
    while (const std::optional<std::string> line = wire.take_line()) take(*line);
  }
  last_look_ = history_.now;
}

void Arrivals::take(const std::string& line) {
  // A sender that broke off inside a line has that part passed on.
  if (line.find(',') == std::string::npos && line.size() < 12) return;
  std::uint64_t number = UINT64_MAX;
  std::from_chars(line.data() + 5, line.data() + line.size(), number);
  if (number >= history_.uses.size() || !history_.uses[number].line.starts_with(line))
    throw Violation("nobody sent this line: " + line);
  Use& use = history_.uses[number];
  if (use.line != line) return;

  if (use.answer == Answer::fresh) {
    history_.note("delivered twice");
    if (history_.has_trouble({use.recorded->from, history_.now})) return;
    throw Violation("delivered twice: " + describe(use));
  }
  if (last_look_ > use.judged.to) throw Violation("acknowledged before it was delivered: " + describe(use));
  if (std::exchange(latest_[use.client], number) > number) throw Violation("out of order: " + describe(use));
  ++history_.counts["delivered"];
  use.answer = Answer::fresh;
  use.judged.to = std::min(use.judged.to, history_.now);
  use.recorded = {std::max(last_look_, use.judged.from), use.released};
}

SocketSink::SocketSink(Scene& scene, const std::string& name)
    : scene_(scene), path_(scene.folder + "/" + name), arrivals_(scene.history) {}

void SocketSink::step() {
  if (!scene_.is_calm && scene_.history.now < asleep_until_) return;
  if (!listener_) {
    const net::Endpoint endpoint = net::resolve(config::parse_address(address())).front();
    listener_ = endpoint.open_socket();
    ::unlink(path_.c_str());
    if (::bind(listener_.get(), endpoint.raw(), endpoint.length) != 0 || ::listen(listener_.get(), 64) != 0)
      throw errno_error("cannot listen on " + path_);
  }
  accept_and_read();
}

void SocketSink::accept_and_read() {
  while (Descriptor socket{::accept(listener_.get(), nullptr, nullptr)})
    wires_.push_back({std::move(socket)});
  for (Wire& wire : wires_) wire.receive();
  arrivals_.take_lines(wires_);
  std::erase_if(wires_, [](const Wire& wire) { return wire.has_ended; });
}

void SocketSink::misbehave() {
  if (!listener_) return;
  const std::uint64_t kind = scene_.chance.below(3);
  scene_.history.note(std::array{"sink stalls", "sink breaks its connections", "sink goes away"}.at(kind));
  if (kind != 1) asleep_until_ = scene_.history.now.after(scene_.chance.up_to(6s));
  if (kind == 0) return;
  accept_and_read();
  wires_.clear();
  if (kind == 2) listener_ = {};
}

FileSink::FileSink(Scene& scene)
    : path_(scene.folder + "/events"),
      file_{Descriptor::open(path_, O_RDONLY | O_CREAT)},
      arrivals_(scene.history) {}

void FileSink::step() {
  std::array<char, 4096> block;  // NOLINT(*-member-init): only what was read is used.
  for (ssize_t count = 0; (count = ::read(file_.socket.get(), block.data(), block.size())) > 0;)
    file_.received.append(block.data(), static_cast<std::size_t>(count));
  arrivals_.take_lines(file_);
}

}  // namespace dedupd::simulation
