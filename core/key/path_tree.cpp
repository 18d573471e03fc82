#include "key/path_tree.hpp"

#include <charconv>
#include <map>

namespace dedupd::key {
namespace {

/// For each path that is still possible: its number, and how many of its parts are behind.
using Progress = std::vector<std::pair<std::size_t, std::size_t>>;

std::uint64_t as_index(const std::string& name) {
  std::uint64_t index = UINT64_MAX;
  std::from_chars(name.data(), name.data() + name.size(), index);
  return std::to_string(index) == name ? index : UINT64_MAX;
}

std::map<std::string, Progress> next_names(std::span<const Path> paths, const Progress& progress) {
  std::map<std::string, Progress> next;
  for (const auto& [path, done] : progress) {
    const std::vector<PathPart>& parts = paths[path].parts;
    std::string name;
    for (std::size_t last = done; last < parts.size(); ++last) {
      if (last > done && (parts[last].exact || parts[done].exact)) break;
      name += (last > done ? "." : "") + parts[last].name;
      next[name].emplace_back(path, last + 1);
    }
  }
  return next;
}

}  // namespace

PathTree::PathTree(std::span<const Path> paths) {
  std::vector<Progress> queue(1);
  for (std::size_t path = 0; path < paths.size(); ++path) queue[0].emplace_back(path, 0);
  std::map<Progress, const PathNode*> known;
  nodes_.emplace_back();
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const auto& [path, done] : queue[i]) {
      if (done == paths[path].parts.size()) nodes_[i].ends.push_back(path);
    }
    for (const auto& [name, progress] : next_names(paths, queue[i])) {
      const PathNode*& node = known[progress];
      if (node == nullptr) {
        node = &nodes_.emplace_back();
        queue.push_back(progress);
      }
      nodes_[i].edges.push_back({name, as_index(name), node});
    }
  }
}

}  // namespace dedupd::key
