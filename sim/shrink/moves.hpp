// Makes a failing schedule shorter, whatever found it.
#pragma once

#include <optional>

#include "sim/run/subject.hpp"
#include "sim/shrink/shrinker.hpp"

namespace walsim::sim {

// Replaces `failing` by ever simpler schedules, until no run of moves can be left out and no choice
// set to 0. `retry` must skip the moves that cannot be made.
void shrink(Schedule& failing, Shrinker<Schedule>::Retry retry);

// How a run goes on after the moves that it was given.
enum class Sequel : std::uint8_t { none, to_rest, to_the_end };

// The moves of a run that has kept them, if it has violated `property`. Its steps count as effort.
std::optional<Schedule> moves_if_failed(Subject& run, const std::string& property, Effort& effort);

// The same, after starting the subject and making those of the moves that can be made.
std::optional<Schedule> rerun(Subject& run, const Schedule& schedule, Sequel sequel,
                              std::uint64_t most_more_steps, const std::string& property,
                              Effort& effort);

// What is tried to leave out. Each includes the ones before it, and takes many more runs.
enum class Grain : std::uint8_t { processes, tails, moves };

// Shrinks a schedule that violates `property`, in a step or at rest, by runs of fresh subjects.
void shrink_failure(const SubjectMaker& make, const std::string& property, Schedule& failing,
                    Grain grain, Effort& effort);

}  // namespace walsim::sim
