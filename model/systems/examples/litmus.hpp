// The classic litmus tests, which tell memory models apart.
#pragma once

#include <string>

namespace walsim::model {

// The part by which a property knows this model.
struct LitmusTest {
  std::string name;
};

// Every process has finished. `relaxed` says that no interleaving explains what they saw.
struct LitmusFinished {
  const std::string& outcome;
  bool relaxed;
};

}  // namespace walsim::model
