// Searching an experiment, with or without a planted fault.
#pragma once

#include <string>

#include "sim/config/experiment.hpp"
#include "sim/search/search.hpp"

namespace walsim::model {

// A model of PostgreSQL at the smallest sizes, and then with `settings`.
inline sim::Experiment smallest(const std::string& model, const sim::Changes& settings) {
  const sim::Changes sizes{
      {"segment_pages", "2"}, {"wal_buffers", "2"}, {"insertion_locks", "1"}, {"latch", "coarse"}};
  return sim::Experiment(model).with(sizes).with(settings);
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
