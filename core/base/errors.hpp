#pragma once

#include <sysexits.h>

#include <cerrno>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace dedupd {

/// An error whose message is written for the user, with the exit code it calls for.
class Failure : public std::runtime_error {
 public:
  Failure(int exit_code, const std::string& message) : std::runtime_error(message), exit_code_(exit_code) {}
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

struct UsageError : Failure {
  explicit UsageError(const std::string& message) : Failure(EX_USAGE, message) {}
};

struct DataError : Failure {
  explicit DataError(const std::string& message) : Failure(EX_DATAERR, message) {}
};

struct ConfigError : Failure {
  explicit ConfigError(const std::string& message) : Failure(EX_CONFIG, message) {}
};

struct IoError : Failure {
  explicit IoError(const std::string& message) : Failure(EX_IOERR, message) {}
};

/// "ACTION: the reason that errno gives".
inline IoError errno_error(const std::string& action, int number = errno) {
  return IoError(action + ": " + std::generic_category().message(number));
}

/// Calls `job` for every item, even if it throws a Failure for some. Then throws the first of those.
template <class Items, class Job>
void try_each(const Items& items, Job job) {
  std::exception_ptr failure;
  for (const auto& item : items) {
    try {
      std::invoke(job, item);
    } catch (const Failure&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dedupd
