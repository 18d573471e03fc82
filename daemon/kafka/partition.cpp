#include "kafka/partition.hpp"

#include <spdlog/spdlog.h>

#include <cstring>
#include <filesystem>
#include <fstream>

namespace dedupd::kafka {
namespace {

constexpr const char* offset_name = "changelog-offset";

/// With its complement, so that a damaged one cannot skip keys.
std::string spell_offset(std::int64_t offset) {
  return fmt::format("{} {}\n", offset, ~offset);
}

}  // namespace

Partition::Partition(const engine::FilterOptions& options, engine::Environment& environment,
                     std::int64_t changelog_end)
    : environment_(environment) {
  try {
    open(options, changelog_end);
  } catch (const IoError& error) {
    spdlog::warn("the cache of {} is dropped, and it is rebuilt from the changelog: {}", options.name,
                 error.what());
    filter_.reset();
    std::error_code failure;
    std::filesystem::remove_all(options.folder, failure);
    engine::FilterOptions afresh = options;
    if (failure || ::access(std::filesystem::path(options.folder).parent_path().c_str(), W_OK) != 0)
      afresh.persistence = store::Persistence::none;
    open(afresh, changelog_end);
  }
}

void Partition::open(const engine::FilterOptions& options, std::int64_t changelog_end) {
  const bool has_cache = options.persistence != store::Persistence::none;
  const std::optional<store::Manifest> manifest =
      has_cache ? store::read_manifest(environment_.files, options.folder) : std::nullopt;
  std::int64_t offset = 0;
  std::int64_t complement = 0;
  if (manifest) std::ifstream(options.folder + "/" + offset_name) >> offset >> complement;
  if (manifest && (complement != ~offset || offset > changelog_end))
    throw IoError("it does not fit the changelog");
  next_offset = saved_offset_ = offset;
  clock_->now =
      manifest ? manifest->stamp.wall : Duration::zero();  // No time passes until the replay says so.
  filter_ = std::make_shared<engine::Filter>(options, environment_, clock_);
  if (!filter_->damage().empty()) throw IoError(filter_->damage().substr(0, filter_->damage().find(';')));
}

void Partition::replay(std::string_view value) {
  if (value.empty() || value.size() % sizeof(Fingerprint) != 0)
    throw DataError("the changelog holds a record that dedupd did not write");
  std::vector<Fingerprint> keys(value.size() / sizeof(Fingerprint));  // Aligned, as the record need not be.
  std::memcpy(static_cast<void*>(keys.data()), value.data(), value.size());
  note(filter_->replay(keys));
}

void Partition::save() {
  // Read first, and written last: replaying some keys again does no harm, and skipping any would.
  const std::int64_t offset = next_offset;
  if (offset == saved_offset_ || !is_whole_ || filter_->options().persistence == store::Persistence::none)
    return;
  try {
    filter_->save();
    store::replace_file(environment_.files, filter_->options().folder, offset_name, spell_offset(offset));
    saved_offset_ = offset;
  } catch (const IoError& error) {
    spdlog::warn("the cache of {} stays as it was: {}", filter_->options().name, error.what());
  }
}

}  // namespace dedupd::kafka
