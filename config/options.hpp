#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/address.hpp"
#include "engine/batch.hpp"
#include "engine/options.hpp"

namespace dedupd::config {

enum class Emit : std::uint8_t { verdicts, json, fresh, seen, tagged };

constexpr bool emits_events(Emit emit) {
  return emit != Emit::verdicts && emit != Emit::json;
}

/// PEM files for one side of a TLS connection; empty where there is none.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;  ///< Who vouches for the other side.

  friend bool operator==(const TlsFiles&, const TlsFiles&) = default;
};

/// The name of the listener that the settings above the first section describe.
inline constexpr const char* top_listener = "listen";

struct ListenerOptions {
  std::string name;
  std::vector<Address> addresses;
  std::string filter;
  engine::Input input = engine::Input::json;
  Emit emit = Emit::verdicts;
  std::optional<Address> forward;
  std::optional<Address> seen_to;
  TlsFiles forward_tls;
  bool read_only = false;
  std::vector<Network> allow;
  std::string token_file;
  TlsFiles tls;

  [[nodiscard]] bool is_guarded() const {
    return !allow.empty() || !token_file.empty() || !tls.authority.empty();
  }
};

struct DaemonOptions {
  std::string state_dir;
  unsigned threads = 1;
  std::uint64_t max_memory = 0;
  std::size_t max_line = 0;
  std::size_t max_connections = 0;
  Duration transaction_timeout{};
  Duration stop_timeout{};
  std::optional<Address> http;
  std::vector<Network> http_allow;

  friend bool operator==(const DaemonOptions&, const DaemonOptions&) = default;
};

using Properties = std::vector<std::pair<std::string, std::string>>;

/// The largest Kafka record that passes.
inline constexpr std::size_t largest_record = 64U << 20U;

struct KafkaOptions {
  std::string brokers;
  std::string group;
  std::string from;
  std::string to;
  bool partitioned_by_key = false;
  Properties properties;  ///< For librdkafka. Values may be secrets.
};

/// Of `dedupd kafka`.
struct MemberOptions {
  DaemonOptions daemon;
  engine::FilterOptions filter;  ///< For the whole topic.
  engine::Input input = engine::Input::json;
  KafkaOptions kafka;
};

struct Options {
  DaemonOptions daemon;
  std::vector<engine::FilterOptions> filters;  ///< `default` is first.
  std::vector<ListenerOptions> listeners;
  /// No address was given, so sockets from systemd replace the default one.
  bool listens_by_default = false;
};

}  // namespace dedupd::config
