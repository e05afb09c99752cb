// Making given moves.
#pragma once

#include "sim/run/subject.hpp"

namespace walsim::sim {

// Is told of each move before it is made, and may change it. False ends the run there.
using Steer = FunctionRef<bool(std::size_t number, Move& move)>;

// Makes those of the moves that can be made, up to the first violation. `run` is a Subject, or the
// searches' stand-in for one.
template <class Run>
void follow_schedule(Run& run, const Schedule& schedule, Steer steer = {}) {
  Move steered;
  for (std::size_t i = 0; i < schedule.size() && !run.violation(); ++i) {
    if (steer && !steer(i, steered = schedule[i])) return;
    run.step(steer ? steered : schedule[i]);
  }
}

// The same from the subject's start, and with the witness's loop marked.
void follow_witness(Subject& run, const Witness& witness, Steer steer = {});

// Makes the checks that could show a violation at that moment, if the run allows them.
void conclude(Subject& run, Moment moment);

// What the witness violates in a step, at rest or by its loop. Cuts it short if that shows before
// its end.
std::optional<Violation> confirm_witness(Subject&& run, Witness& witness);

}  // namespace walsim::sim
