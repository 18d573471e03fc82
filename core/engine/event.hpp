#pragma once

#include <cstdint>

#include "base/fault.hpp"
#include "base/fingerprint.hpp"

namespace dedupd::engine {

enum class Op : std::uint8_t {
  add,
  check,
  check_again,  ///< A second spelling of the `check` before it; the line is seen if either is.
  command,      ///< Not for the filter.
};

enum class Verdict : std::uint8_t {
  fresh,  ///< `new` on the wire.
  seen,
  held,  ///< Claimed by someone else.
};

/// One line on its way through a filter. If it has a fault, its verdict means nothing.
struct Event {
  Fingerprint key;
  std::uint32_t offset = 0;  ///< In the batch's text, past any byte order mark.
  std::uint32_t length = 0;  ///< Up to the LF.
  std::uint32_t line = 0;    ///< Lines before it in the batch, blank ones too.
  Op op = Op::add;
  Verdict verdict = Verdict::fresh;
  Fault fault = Fault::none;

  [[nodiscard]] bool is(Verdict wanted) const { return fault == Fault::none && verdict == wanted; }
};

}  // namespace dedupd::engine
