#include "net/status_pages.hpp"

#include "net/metrics.hpp"

namespace dedupd::net {

Page status_page(const Services& services, const protocol::HttpHead& request) {
  if (request.method != "GET" && request.method != "HEAD")
    return {{"405 Method Not Allowed", "Allow: GET, HEAD\r\n"}, "use GET\n"};
  if (request.path == "/metrics")
    return {http_ok, render_metrics(services), "text/plain; version=0.0.4; charset=utf-8"};
  if (request.path != "/healthz") return {{"404 Not Found", ""}, "there are /metrics and /healthz\n"};
  std::string trouble;
  for (const auto& filter : services.host.filters.all()) {
    const engine::Stats stats = filter->stats();
    if (!stats.is_healthy()) trouble += fmt::format("filter {}: {}\n", stats.name, stats.status());
  }
  return trouble.empty() ? Page{http_ok, "ok\n"} : Page{http_unavailable, trouble};
}

}  // namespace dedupd::net
