#include "support/rig.hpp"

namespace dedupd::test {
namespace {

std::uint64_t splitmix(std::uint64_t x) {
  x *= 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

}  // namespace

Fingerprint key_of(std::uint64_t number) {
  return {splitmix(2 * number + 1), splitmix(2 * number + 2)};
}

std::vector<Fingerprint> keys_of(std::uint64_t first, std::uint64_t count) {
  std::vector<Fingerprint> keys(count);
  for (Fingerprint& key : keys) key = key_of(first++);
  return keys;
}

engine::FilterOptions sized(std::uint64_t capacity, double error_rate) {
  return {.shape = {.capacity = capacity, .error_rate = error_rate}, .folder = "state/default"};
}

char letter_of(const engine::Event& event) {
  if (event.fault == Fault::none) return std::string_view("nsh")[static_cast<std::size_t>(event.verdict)];
  const ErrorCode code = describe(event.fault).code;
  return code == ErrorCode::full ? 'F' : code == ErrorCode::storage ? 'S' : '?';
}

Rig::Rig(engine::FilterOptions filter_options, unsigned threads, std::uint64_t max_memory,
         const MemoryFiles& disk, const FakeClock& time)
    : clock(time),
      files(disk),
      environment{clock, files, engine::Workers(threads), Budget(max_memory), Budget(16U << 20U)},
      options(std::move(filter_options)) {
  restart();
}

void Rig::restart() {
  filter.reset();
  filter = std::make_shared<engine::Filter>(options, environment);
}

std::string Rig::decide(const std::vector<Fingerprint>& keys, engine::Op op,
                        engine::Claimant* claimant) const {
  std::vector<engine::Event> events(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) events[i] = {.key = keys[i], .op = op};
  engine::Request request{events, claimant};
  filter->decide(request);
  std::string letters(events.size(), ' ');
  std::ranges::transform(events, letters.begin(), letter_of);
  return letters;
}

}  // namespace dedupd::test
