// Searching an experiment, with or without a planted fault.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sim/config/experiment.hpp"
#include "sim/search/search.hpp"

namespace walsim::model {

using Assignments = std::vector<std::pair<std::string, std::string>>;

inline sim::Experiment experiment_of(const std::string& model, const Assignments& defaults,
                                     const Assignments& overrides) {
  sim::Experiment experiment(model);
  for (const Assignments& list : {defaults, overrides}) {
    for (const auto& [name, value] : list) experiment.settings.set(name, value);
  }
  return experiment;
}

// "holds", "vacuous", or the property violated and its message.
inline std::string full_verdict(const sim::Experiment& experiment, const sim::Builder& plant = {}) {
  const sim::SearchResult result = sim::search(
      [&](sim::System& system) {
        experiment.build(system);
        if (plant) plant(system);
      },
      {});
  if (result.violation) return result.violation->property + ": " + result.violation->message;
  if (result.outcome != sim::Outcome::holds) return result.why_incomplete;
  return result.goals_missed.empty() ? "holds" : "vacuous";
}

// The same without the message.
inline std::string verdict(const sim::Experiment& experiment, const sim::Builder& plant = {}) {
  const std::string text = full_verdict(experiment, plant);
  return text.substr(0, text.find(':'));
}

}  // namespace walsim::model
