// What runs real programs, in place of a model's System.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/run/subject.hpp"

namespace walsim::sim {

struct Experiment;

// Identifies the real program that a trace was recorded on.
struct Build {
  std::string version;
  std::string hash;  // of the program

  bool operator==(const Build&) const = default;
};

// Makes a fresh subject for each run of an experiment on real programs.
class Platform : Pinned {
 public:
  virtual ~Platform() = default;

  // Several threads call it at once.
  [[nodiscard]] virtual std::unique_ptr<Subject> make(const Experiment& experiment) const = 0;

  Build build;
  std::vector<std::string> counted;  // what a run's tally counts
};

}  // namespace walsim::sim
