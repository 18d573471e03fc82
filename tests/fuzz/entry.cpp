#include <spdlog/spdlog.h>

#include <cstdint>

#include "fuzz/fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spdlog::set_level(spdlog::level::off);
  dedupd::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
