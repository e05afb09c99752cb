// Running a saved trace again. Steps are told apart by process, operation and target, never by the
// wording of values and notes.
#pragma once

#include <optional>
#include <string>

#include "sim/process/system.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::sim {

// The first place at which a replay departs from the saved trace.
struct Divergence {
  std::size_t step = 0;  // an index into the saved steps, or their number if only the end differs
  std::string reason;
};

struct Replay {
  Trace trace;  // what happened this time
  std::optional<Divergence> divergence;
  bool out_of_steps = false;
};

enum class Fidelity : std::uint8_t {
  // Stops at the first difference. An outcome other than the saved one is a difference too.
  exact,
  // For a subject that differs from the saved one. Follows the schedule as far as it applies, picks
  // it up again after steps that were added or removed, and finishes fairly.
  loose,
};

// Starts the subject.
Replay replay_on(Subject& subject, const Trace& saved, Fidelity fidelity);

// The same through the first `steps` of the saved ones, where it leaves the subject.
std::optional<Divergence> replay_until(Subject& subject, Trace saved, std::size_t steps,
                                       Fidelity fidelity);

// A run that keeps to the saved schedule as far as the subject allows, and that fails as the saved
// one did, if that did. Nothing if none is found.
std::optional<Trace> adapt_schedule(const SubjectMaker& make, const Trace& saved);

Replay replay_exactly(const Builder& build, const Trace& saved);
Replay replay_loosely(const Builder& build, const Trace& saved);

}  // namespace walsim::sim
