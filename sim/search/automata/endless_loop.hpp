// Tells a loop whose histories never merge from work that is merely long.
#pragma once

#include <cstdint>

#include "sim/search/automata/solo_run.hpp"

namespace walsim::sim {

// At least. No built-in setting repeats anything half as often.
inline constexpr std::uint32_t kStepsOfEndlessLoop = 2'000'000;

// `run` is at the end of `history`. Gives it the values of its latest round of steps over and over,
// and says whether it took that many rounds, each step to a new key. Long work does not: it ends,
// or notices that nothing changes, or comes back to a key. `by_values` says whether a round is
// known by the values that it reads, or only by the cells.
bool loops_endlessly(SoloRun& run, const Path& history, bool by_values);

}  // namespace walsim::sim
