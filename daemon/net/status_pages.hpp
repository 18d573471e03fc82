#pragma once

#include <string>

#include "net/http_response.hpp"
#include "net/services.hpp"

namespace dedupd::net {

struct Page {
  HttpStatus status;
  std::string body;
  std::string_view content_type = plain_text;
};

/// What the address in `http` answers.
Page status_page(const Services& services, const protocol::HttpHead& request);

}  // namespace dedupd::net
