#include "cli/terminal.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/descriptor.hpp"

namespace dedupd::cli {
namespace {

class Priority final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    out.push_back(message.level >= spdlog::level::err    ? '3'
                  : message.level == spdlog::level::warn ? '4'
                                                         : '6');
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<Priority>();
  }
};

/// The variable is inherited, so it counts only if it names our stderr.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

}  // namespace

void print(std::string_view text) {
  write_all(STDOUT_FILENO, text, "stdout");
}

void log_as_tool() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("dedupd", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("dedupd: %v");
  spdlog::set_level(spdlog::level::warn);
}

void log_as_daemon() {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<Priority>('*').set_pattern(stderr_is_journal() ? "<%*>%v"
                                                                     : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(spdlog::level::info);
}

}  // namespace dedupd::cli
