// The load generator. Each mode prints one line of JSON; scripts/bench drives it.
//
//   generate FILE SHAPE COUNT REPEATS_PERCENT SEED
//   stream ADDRESS FILE [CA]          sends the file as fast as it goes, and reads all replies
//   requests ADDRESS FILE REQUEST_BYTES CONNECTIONS SECONDS PAUSE_US   one request in flight on each
//   floors FILE                       simdjson's first stage on the file, and cache misses, each alone
//   sink ADDRESS                      takes connections, and drops what they send

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/errors.hpp"
#include "filter/layouts.hpp"
#include "net/dialer.hpp"
#include "net/listening_socket.hpp"
#include "workloads.hpp"

namespace {

using namespace dedupd;
using Words = std::vector<std::string>;

Duration now() {
  return system_clock().steady();
}

std::string_view map_file(const std::string& path) {
  const std::size_t size = std::filesystem::file_size(path);
  const void* start =
      ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, Descriptor::open(path, O_RDONLY).get(), 0);
  if (start == MAP_FAILED) throw errno_error("cannot map " + path);
  return {static_cast<const char*>(start), size};
}

void stream(const Words& words) {
  std::string_view unsent = map_file(words.at(2));
  const bool is_redis = unsent.starts_with('*');  // It drops unsent replies at a half-close, so it gets QUIT.
  std::vector<char> replies(256U << 10U);
  net::Loop loop;
  net::Dialer dialer(loop, config::parse_address(words.at(1)),
                     {.authority = words.size() > 3 ? words[3] : ""});
  std::unique_ptr<net::Stream> socket;
  bool is_ready = false;
  dialer.dial([&](auto connected, const std::string& failure) {
    if (!connected) throw IoError(failure);
    socket = std::move(connected);
  });
  loop.run_until([&] { return socket != nullptr; });

  const Duration start = now();
  for (bool has_ended = false;;) {
    const net::Stream::Transfer sent = unsent.empty() ? net::Stream::Transfer{} : socket->write(unsent);
    if (sent.state != net::Stream::State::open) throw IoError(socket->failure());
    unsent.remove_prefix(sent.bytes);
    if (unsent.empty() && !has_ended) {
      if (!is_redis) socket->end_output();
      has_ended = !is_redis || socket->write("QUIT\r\n").bytes > 0;
    }
    const net::Stream::Transfer got = socket->read(replies);
    if (got.state != net::Stream::State::open) break;
    if (sent.bytes > 0 || got.bytes > 0) continue;
    is_ready = false;
    socket->when_readable([&] { is_ready = true; });
    if (!has_ended) socket->when_writable([&] { is_ready = true; });
    loop.run_until([&] { return is_ready; });
  }
  fmt::print("{{\"seconds\":{}}}\n", in_seconds(now() - start));
}

/// Bare system calls, so that as little as possible of the time measured is the client's.
void requests(const Words& words) {
  const net::Endpoint endpoint = net::resolve(config::parse_address(words.at(1))).front();
  std::string_view unsent = map_file(words.at(2));
  const std::size_t request_bytes = std::stoul(words.at(3));
  const std::chrono::microseconds pause(std::stoul(words.at(6)));
  const Descriptor poller(::epoll_create1(0));
  std::vector<std::pair<Descriptor, Duration>> clients(std::stoul(words.at(4)));
  for (auto& client : clients) {
    client.first = endpoint.open_socket();
    ::fcntl(client.first.get(), F_SETFL, 0);
    if (::connect(client.first.get(), endpoint.raw(), endpoint.length) != 0)
      throw errno_error("cannot connect");
    epoll_event event{EPOLLIN, {&client}};
    ::epoll_ctl(poller.get(), EPOLL_CTL_ADD, client.first.get(), &event);
  }
  const auto ask = [&](std::pair<Descriptor, Duration>& client) {
    client.second = now();
    write_all(client.first.get(), unsent.substr(0, request_bytes), "socket");
    unsent.remove_prefix(request_bytes);
  };
  std::vector<Duration> latencies;
  latencies.reserve(unsent.size() / request_bytes);
  const Duration start = now();
  const Duration end = start + Duration(static_cast<std::int64_t>(std::stod(words.at(5)) * 1e9));
  std::ranges::for_each(clients, ask);
  std::array<epoll_event, 256> events{};
  std::array<char, 256> reply{};
  while (now() < end && unsent.size() >= events.size() * request_bytes) {
    const int count = ::epoll_wait(poller.get(), events.data(), events.size(), 10'000);
    if (count <= 0) throw IoError("no reply");
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count))) {
      auto& client = *static_cast<std::pair<Descriptor, Duration>*>(event.data.ptr);
      if (::read(client.first.get(), reply.data(), reply.size()) <= 0 || reply[0] == 'e' || reply[0] == '-')
        throw IoError("bad reply");
      latencies.push_back(now() - client.second);
      std::this_thread::sleep_for(pause);
      ask(client);
    }
  }
  const double seconds = in_seconds(now() - start);
  std::ranges::sort(latencies);
  const auto percentile = [&](std::size_t percent) {
    return in_seconds(latencies.at(latencies.size() * percent / 100)) * 1e6;
  };
  fmt::print("{{\"rate\":{},\"p50_us\":{},\"p99_us\":{}}}\n", static_cast<double>(latencies.size()) / seconds,
             percentile(50), percentile(99));
}

void floors(const Words& words) {
  std::string_view text = map_file(words.at(1));
  const auto lines = static_cast<double>(std::ranges::count(text, '\n'));
  key::TokenIndex index;
  Duration start = now();
  while (!text.empty()) {
    const std::string_view slice = engine::leading_lines(text, 16U << 10U);
    if (index.build(slice) != Fault::none) throw IoError("not JSON");
    text.remove_prefix(slice.size());
  }
  const double index_ns = in_seconds(now() - start) * 1e9 / lines;

  constexpr std::uint64_t words_in_array = 50'000'000;
  constexpr std::uint64_t probes = 20'000'000;
  const filter::BitArray array(words_in_array);
  std::ranges::fill(array.raw_bytes(), 1);
  const auto word = [&](std::uint64_t i) {
    return array.data() + filter::scale(filter::nth_hash({1, 0x9E3779B97F4A7C15U}, i), words_in_array);
  };
  start = now();
  for (std::uint64_t i = 0; i < probes; ++i) {
    __builtin_prefetch(word(i + 32));
    word(i)->store(i, std::memory_order_relaxed);
  }
  fmt::print("{{\"index_ns\":{},\"miss_ns\":{}}}\n", index_ns, in_seconds(now() - start) * 1e9 / probes);
}

[[noreturn]] void sink(const Words& words) {
  net::Loop loop;
  net::ListeningSocket listener(loop, net::resolve(config::parse_address(words.at(1))).front());
  fmt::print("{{\"address\":\"{}\"}}\n", listener.address().text());
  std::fflush(stdout);
  std::vector<char> waste(1U << 20U);
  for (;;) {
    bool has_client = false;
    listener.when_client_waits([&] { has_client = true; });
    loop.run_until([&] { return has_client; });
    net::Endpoint peer;
    const Descriptor client = listener.accept(peer).value_or(Descriptor());
    ::fcntl(client.get(), F_SETFL, 0);
    while (::read(client.get(), waste.data(), waste.size()) > 0) {
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  const Words words(argv + 1, argv + argc);
  if (words.at(0) == "generate") {
    const bench::Workload workload{words.at(2), std::stoull(words.at(3)),
                                   static_cast<unsigned>(std::stoul(words.at(4))), std::stoull(words.at(5))};
    fmt::print("{{\"distinct\":{}}}\n", bench::write_workload(workload, words.at(1)));
  } else if (words.at(0) == "stream") {
    stream(words);
  } else if (words.at(0) == "floors") {
    floors(words);
  } else if (words.at(0) == "requests") {
    requests(words);
  } else {
    sink(words);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "load: %s\n", error.what());
  return 1;
}
