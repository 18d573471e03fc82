#pragma once

// Only for the few source files that wrap Asio, so that the rest compile quickly.

#include <utility>

// Asio 1.74 forgets <utility>.
#include <boost/asio/io_context.hpp>

#include "net/loop.hpp"

namespace dedupd::net {

namespace asio = boost::asio;
using ErrorNumber = boost::system::error_code;

struct Loop::Context {
  asio::io_context io{1};
};

}  // namespace dedupd::net
