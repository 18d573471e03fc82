#pragma once

#include <string>

#include "filter/shape.hpp"
#include "key/key_spec.hpp"
#include "store/persistence.hpp"

namespace dedupd::engine {

struct FilterOptions {
  std::string name = "default";
  key::KeySpec key;
  filter::Shape shape;
  store::Persistence persistence = store::Persistence::none;
  Duration snapshot_interval = Duration::max();
  std::string folder;
  bool warns_of_input = true;
};

}  // namespace dedupd::engine
