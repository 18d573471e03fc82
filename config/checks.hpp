#pragma once

// Settings that are each valid, held against each other. All of these throw ConfigError.

#include <string>
#include <vector>

#include "config/options.hpp"
#include "config/sections.hpp"

namespace dedupd::config {

void require(bool condition, const std::string& message);

void check_daemon(const DaemonOptions& daemon, bool needs_state_dir);
void check_filter(const Section& section, const engine::FilterOptions& filter);
void check_listener(const ListenerOptions& listener, const Sections& sections, const Options& options);
void check_addresses(const Options& options);

/// What a listener or `pipe` emits must fit its input and its filter.
void check_emit(const ListenerOptions& listener, const engine::FilterOptions& filter);

/// The filters, at their expected sizes, must fit in `max_memory` together.
void check_memory(const std::vector<engine::FilterOptions>& filters, std::uint64_t max_memory);

}  // namespace dedupd::config
