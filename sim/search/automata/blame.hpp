// Turns a run that the real code does not follow into a ModelError that says where to look.
#pragma once

#include <span>

#include "sim/search/automata/automata.hpp"

namespace walsim::sim {

// `path` is a run of one process, whose last edge the real code does not follow. To blame is a
// merge from before which that is so, and from after which it is not.
[[noreturn]] void blame(Automata& automata, std::span<const Edge* const> path);

// `path` is a run of one process from its start. Returns if the real code follows it.
void blame_if_parting(Automata& automata, const Path& path);

}  // namespace walsim::sim
