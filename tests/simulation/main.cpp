// Usage: dedupd-simulation SEED         runs one seed, and shows what happens
//        dedupd-simulation FIRST COUNT  runs many, and counts what they covered

#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "simulation/world.hpp"

namespace dedupd::simulation {
namespace {

namespace fs = std::filesystem;

class Folder {
 public:
  Folder() {
    if (::mkdtemp(path.data()) == nullptr) throw errno_error("cannot create " + path);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "dedupd-XXXXXX";
};

/// A deadlock has no other way to show.
void give_up_in_a_minute(std::uint64_t seed) {
  static std::string message;
  message = fmt::format("seed {}: it hangs\n", seed);
  std::signal(SIGALRM, [](int) {
    std::ignore = ::write(STDOUT_FILENO, message.data(), message.size());
    std::_Exit(EXIT_FAILURE);
  });
  ::alarm(60);
}

History run_seed(std::uint64_t seed) {
  give_up_in_a_minute(seed);
  const Folder folder;
  World world(seed, folder.path);
  world.run();
  return world.history();
}

void check_it_repeats(std::uint64_t seed, const History& first) {
  if (!std::ranges::equal(first.uses, run_seed(seed).uses, {}, describe, describe))
    throw Violation("it went another way the second time");
}

int run_seeds(std::uint64_t first, std::uint64_t count) {
  std::map<std::string, std::uint64_t> counts;
  std::uint64_t failures = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    try {
      const History history = run_seed(seed);
      for (const auto& [what, times] : history.counts) counts[what] += times;
      if (count > 1 && seed % 20 == 0) check_it_repeats(seed, history);
    } catch (const std::exception& error) {
      const std::string_view story = error.what();
      fmt::print("seed {}: {}\n", seed, count == 1 ? story : story.substr(0, story.find('\n')));
      std::fflush(stdout);
      ++failures;
    }
  }
  for (const auto& [what, times] : counts) fmt::print("{:>10}  {}\n", times, what);
  fmt::print("{} of {} seeds failed\n", failures, count);
  // A run in which nothing got through would break no promise either.
  const bool was_idle = counts["delivered"] == 0 || counts["reply: seen"] == 0 || counts["commit: ok"] == 0;
  return failures > 0 || (was_idle && count > 1) ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace dedupd::simulation

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::invalid_argument("usage: dedupd-simulation SEED [COUNT]");
  std::signal(SIGPIPE, SIG_IGN);
  spdlog::set_pattern("%v");
  spdlog::set_level(argc == 2 ? spdlog::level::info : spdlog::level::off);
  return dedupd::simulation::run_seeds(std::stoull(argv[1]), argc == 2 ? 1 : std::stoull(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
