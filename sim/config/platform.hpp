// What runs real programs, in place of a model's System.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/run/subject.hpp"

namespace walsim::sim {

struct Experiment;

struct Build {
  std::string version;
  std::string hash;  // of the program

  bool operator==(const Build&) const = default;
};

class Platform : Pinned {
 public:
  virtual ~Platform() = default;

  // Several threads call it at once.
  [[nodiscard]] virtual std::unique_ptr<Subject> make(const Experiment& experiment) const = 0;

  Build build;
  std::vector<std::string> counted;  // what a run's tally counts
};

}  // namespace walsim::sim
