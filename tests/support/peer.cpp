#include "support/peer.hpp"

#include <sstream>
#include <utility>

namespace dedupd::test {

Daemon::Daemon(std::size_t max_line, const engine::FilterOptions& size, unsigned threads)
    : rig(size, threads), host{rig.environment, filters, max_line, std::chrono::seconds(60), [] {}} {
  for (const auto& [name, key] : {std::pair{"default", "id"}, {"other", "n"}}) {
    rig.options.name = name;
    rig.options.key.fields = key::parse_key(key);
    filters.add(std::make_shared<engine::Filter>(rig.options, rig.environment));
  }
}

std::string Peer::send(std::string_view bytes) {
  session.framer().filled(bytes.copy(session.framer().space(bytes.size()).data(), bytes.size()));
  return pump();
}

std::string Peer::end(bool clean) {
  session.framer().end(clean);
  return pump();
}

std::string Peer::pump() {
  using Need = protocol::Session::Need;
  std::string out;
  do {
    need = session.advance();
    out += std::exchange(session.output().emitted, {});
    if (need == Need::decision) session.commands().filter()->decide(session.request());
    if (need == Need::errand) session.finish_errand(session.errand().work());
  } while (need != Need::input && need != Need::nothing && need != Need::patience);
  return out;
}

std::string Peer::ask(const std::string& lines) {
  std::string words;
  std::istringstream replies(send(lines + "\n"));
  for (std::string line; std::getline(replies, line);)
    words += (words.empty() ? "" : " ") + line.substr(0, line.find(':'));
  return words;
}

protocol::Dialect emitting(config::Emit emit) {
  return {.emit = emit, .keeps_dropped = emit == config::Emit::fresh, .has_commands = !emits_events(emit)};
}

}  // namespace dedupd::test
