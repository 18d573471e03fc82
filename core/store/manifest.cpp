#include "store/manifest.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "store/file_names.hpp"

namespace dedupd::store {
namespace {

using nlohmann::json;

constexpr std::string_view magic = "dedupd state ";

std::string first_line(unsigned version, std::string_view body) {
  return fmt::format("{}{} {:016x}\n", magic, version, XXH3_64bits(body.data(), body.size()));
}

/// The library would cast any number to any type.
template <class Whole = std::uint64_t>
Whole whole(const json& value) {
  const std::uint64_t number = value.get_ref<const json::number_unsigned_t&>();
  if (!std::in_range<Whole>(number)) throw std::range_error(value.dump() + " is too large");
  return static_cast<Whole>(number);
}

Duration duration_at(const json& object, const char* name) {
  return Duration(whole<std::int64_t>(object.at(name)));
}

bool is_usable(const filter::Geometry& geometry) {
  if (geometry.bits == 0 || geometry.bits > (1ULL << 50U) || geometry.hashes == 0 || geometry.hashes > 1024)
    return false;
  if (geometry.layout == filter::Layout::classic) return true;
  return geometry.hashes % filter::words_per_line == 0 && std::has_single_bit(geometry.regions) &&
         geometry.regions <= filter::most_regions && geometry.lines_per_slice() > 0;
}

bool is_usable(const Roster& roster) {
  std::uint64_t last_id = 0;
  for (const filter::GenerationInfo& info : roster.generations) {
    constexpr std::uint64_t most_keys = 1ULL << 56U;
    if (info.id <= std::exchange(last_id, info.id) || !is_usable(info.geometry) || info.keys > most_keys ||
        info.capacity > most_keys) {
      return false;
    }
  }
  return roster.next_id > last_id;
}

json to_json(const Roster& roster) {
  json generations = json::array();
  for (const filter::GenerationInfo& info : roster.generations) {
    generations.push_back({{"id", info.id},
                           {"layout", name_of(info.geometry.layout)},
                           {"m", info.geometry.bits},
                           {"k", info.geometry.hashes},
                           {"regions", info.geometry.regions},
                           {"capacity", info.capacity},
                           {"expected", info.expected},
                           {"ceiling", info.ceiling},
                           {"window_ns", info.window.count()},
                           {"keys", info.keys},
                           {"first_key_ns", info.first_key.count()},
                           {"last_key_ns", info.last_key.count()},
                           {"sealed", info.sealed}});
  }
  return {{"generations", generations}, {"next_id", roster.next_id}};
}

Roster roster_from(const json& object) {
  Roster roster{{}, static_cast<std::uint64_t>(whole<std::int64_t>(object.at("next_id")))};
  for (const json& item : object.at("generations")) {
    const auto layout = item.at("layout") == "classic" ? filter::Layout::classic : filter::Layout::blocked;
    roster.generations.push_back(
        {.id = whole(item.at("id")),
         .geometry = {layout, whole(item.at("m")), whole<std::uint32_t>(item.at("k")),
                      whole<std::uint32_t>(item.at("regions"))},
         .capacity = whole(item.at("capacity")),
         .expected = whole(item.at("expected")),
         .ceiling = item.at("ceiling"),
         .window = duration_at(item, "window_ns"),
         .keys = whole(item.at("keys")),
         .first_key = duration_at(item, "first_key_ns"),
         .last_key = duration_at(item, "last_key_ns"),
         .sealed = item.at("sealed")});
  }
  if (!is_usable(roster)) throw std::range_error("its generations are impossible");
  return roster;
}

Manifest manifest_from(const json& object) {
  Manifest manifest;
  for (std::size_t i = 0; i < manifest.secret.bytes.size(); ++i)
    manifest.secret.bytes[i] = whole<std::uint8_t>(object.at("secret").at(i));
  manifest.key = object.at("key");
  manifest.ignore = object.at("ignore");
  manifest.save = static_cast<std::uint64_t>(whole<std::int64_t>(object.at("save")));
  manifest.has_journal = object.at("has_journal");
  manifest.stamp = {duration_at(object, "age_ns"), duration_at(object, "wall_ns")};
  manifest.roster = roster_from(object.at("roster"));
  for (const json& item : object.at("files")) {
    manifest.bits[whole(item.at("generation"))] = {whole(item.at("save")), whole(item.at("checksum")),
                                                   whole(item.at("keys"))};
  }
  for (const filter::GenerationInfo& info : manifest.roster.generations) {
    if (info.keys > 0 && !manifest.bits.contains(info.id)) throw std::range_error("a generation has no file");
  }
  return manifest;
}

template <class Read>
auto read_json(std::string_view text, const std::string& path, Read read) {
  try {
    return read(json::parse(text));
  } catch (const json::exception& error) {
    throw Damage(path, "is not understood: " + printable(error.what()));
  } catch (const std::range_error& error) {
    throw Damage(path, "is not understood: " + printable(error.what()));
  }
}

}  // namespace

std::string encode(const Roster& roster) {
  return to_json(roster).dump();
}

Roster decode_roster(std::string_view text, const std::string& path) {
  return read_json(text, path, roster_from);
}

std::optional<Manifest> read_manifest(FileSystem& files, const std::string& folder) {
  const std::string path = folder + "/" + manifest_name;
  const std::vector<std::string> names = files.list(folder);
  if (std::ranges::find(names, manifest_name) == names.end()) {
    if (std::ranges::any_of(names, holds_keys)) throw Damage(path, "is missing, but other state is there");
    return std::nullopt;
  }
  const std::unique_ptr<File> file = files.open(path, FileSystem::Use::general);
  std::string text(std::min<std::uint64_t>(file->size(), 16U << 20U), '\0');
  text.resize(file->read(0, text));
  unsigned version = 0;
  if (text.starts_with(magic)) std::from_chars(&text[magic.size()], text.data() + text.size(), version);
  if (version > format_version) {
    throw Damage(path, fmt::format("has format {}, from a newer dedupd; this one reads format {}", version,
                                   format_version));
  }
  const std::string_view body = std::string_view(text).substr(text.find('\n') + 1);
  if (!text.starts_with(first_line(format_version, body)))
    throw Damage(path, "is damaged: its checksum is wrong");
  return read_json(body, path, manifest_from);
}

void write_manifest(FileSystem& files, const std::string& folder, const Manifest& manifest) {
  json saved = json::array();
  for (const auto& [id, bits] : manifest.bits) {
    saved.push_back(
        {{"generation", id}, {"save", bits.save}, {"checksum", bits.checksum}, {"keys", bits.keys}});
  }
  const json object{{"secret", manifest.secret.bytes},
                    {"key", manifest.key},
                    {"ignore", manifest.ignore},
                    {"save", manifest.save},
                    {"has_journal", manifest.has_journal},
                    {"age_ns", manifest.stamp.age.count()},
                    {"wall_ns", manifest.stamp.wall.count()},
                    {"roster", to_json(manifest.roster)},
                    {"files", saved}};
  const std::string body = object.dump() + "\n";
  replace_file(files, folder, manifest_name, first_line(format_version, body) + body);
}

std::string reset_command(const std::string& folder) {
  const std::filesystem::path path = folder;
  return printable("dedupd reset " + path.filename().string() + " --state-dir " +
                   path.parent_path().string());
}

}  // namespace dedupd::store
