#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "key/key_spec.hpp"

namespace dedupd::key {

/// A place in an event that some path leads to or through.
struct PathNode {
  struct Edge {
    std::string name;
    std::uint64_t index;  ///< The name as an array index, or UINT64_MAX.
    const PathNode* node;
  };

  std::vector<Edge> edges;
  std::vector<std::size_t> ends;  ///< The paths that end here.

  [[nodiscard]] const PathNode* member(std::string_view name) const {
    for (const Edge& edge : edges) {
      // Names are short, and most differ at once, so a call to memcmp would cost more than it saves.
      if (std::ranges::equal(edge.name, name, [](char a, char b) { return a == b; })) return edge.node;
    }
    return nullptr;
  }

  [[nodiscard]] const PathNode* element(std::uint64_t index) const {
    for (const Edge& edge : edges) {
      if (edge.index == index) return edge.node;
    }
    return nullptr;
  }
};

/// Paths merged so that one walk of an event finds them all, under every spelling: `a.b` has an edge
/// "a" followed by "b", and an edge "a.b".
class PathTree {
 public:
  explicit PathTree(std::span<const Path> paths);
  PathTree(const PathTree&) = delete;
  PathTree& operator=(const PathTree&) = delete;

  [[nodiscard]] const PathNode& root() const { return nodes_.front(); }

 private:
  std::deque<PathNode> nodes_;
};

}  // namespace dedupd::key
