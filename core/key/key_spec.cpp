#include "key/key_spec.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::key {
namespace {

constexpr std::size_t most_parts = 32;
constexpr std::size_t most_paths = 256;

bool skip(std::string_view& rest, char wanted) {
  rest = trim(rest);
  if (!rest.starts_with(wanted)) return false;
  rest = trim(rest.substr(1));
  return true;
}

PathPart take_quoted_part(std::string_view& rest) {
  PathPart part{"", true};
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '"') {
      rest.remove_prefix(i + 1);
      return part;
    }
    if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
    part.name += rest[i];
  }
  throw ConfigError("a quote is not closed");
}

PathPart take_part(std::string_view& rest) {
  if (rest.starts_with('"')) return take_quoted_part(rest);
  const std::string_view name = trim(rest.substr(0, rest.find_first_of(".,?\"")));
  if (name.empty())
    throw ConfigError("a path has an empty name; write paths like: id, order.id, items.0.sku");
  if (name == "*") throw ConfigError("* stands alone, for the whole event; paths have no wildcards");
  if (name.find_first_of(" \t[") != std::string_view::npos) {
    throw ConfigError(
        "separate paths with commas, write an index as items.0, and put an unusual name in double quotes");
  }
  rest.remove_prefix(name.size());
  return {std::string(name), false};
}

std::vector<Path> parse_paths(std::string_view rest) {
  std::vector<Path> paths;
  rest = trim(rest);
  do {
    Path& path = paths.emplace_back();
    do path.parts.push_back(take_part(rest));
    while (skip(rest, '.'));
    path.optional = skip(rest, '?');
    if (path.parts.size() > most_parts) throw ConfigError("a path has at most 32 names");
    // Quotes around a lone plain name change nothing.
    PathPart& first = path.parts.front();
    if (path.parts.size() == 1 && !first.name.empty() &&
        first.name.find_first_of(".,?\"*[ \t") == std::string::npos) {
      first.exact = false;
    }
  } while (skip(rest, ',') && !rest.empty());
  if (!rest.empty()) throw ConfigError("expected a comma before " + in_quotes(rest));
  if (paths.size() > most_paths) throw ConfigError("at most 256 paths are allowed");
  std::ranges::sort(paths, {}, &Path::text);
  const auto twice = std::ranges::adjacent_find(paths, {}, &Path::text);
  if (twice != paths.end()) throw ConfigError(in_quotes(twice->text()) + " is listed twice");
  return paths;
}

std::string join(const std::vector<Path>& paths) {
  std::string text;
  for (const Path& path : paths)
    text += (text.empty() ? "" : ", ") + path.text() + (path.optional ? "?" : "");
  return text;
}

}  // namespace

std::string Path::text() const {
  std::string text;
  for (const PathPart& part : parts) {
    if (!text.empty()) text += '.';
    if (!part.exact) {
      text += part.name;
      continue;
    }
    text += '"';
    for (const char c : part.name) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    text += '"';
  }
  return text;
}

std::string KeySpec::key_text() const {
  return fields.empty() ? "*" : join(fields);
}

std::string KeySpec::ignore_text() const {
  return join(ignored);
}

std::string KeySpec::text() const {
  return describe_key(key_text(), ignore_text());
}

std::string describe_key(std::string_view key_text, std::string_view ignore_text) {
  return printable(key_text) + (ignore_text.empty() ? "" : " without " + printable(ignore_text));
}

std::vector<Path> parse_key(std::string_view text) {
  if (trim(text) == "*" || trim(text) == "\"*\"") return {};
  std::vector<Path> paths = parse_paths(text);
  if (paths.size() == 1) paths.front().optional = false;  // At least one field must be there anyway.
  return paths;
}

std::vector<Path> parse_ignore(std::string_view text) {
  std::vector<Path> paths = parse_paths(text);
  for (Path& path : paths) path.optional = false;
  return paths;
}

}  // namespace dedupd::key
