#pragma once

#include <vector>

#include "cli/input/bug.hpp"

namespace walsim::cli {

// Both are of one model.
sim::Changes changes_between(const sim::Settings& from, const sim::Settings& to);

// `chosen` is `base` after `bugs` and then `assignments`. A scenario of the user's own counts too,
// as far as it differs from the built-in one that asks the same question.
Choices choices_in(const Scenario& chosen, const Scenario& base, const std::vector<Bug>& bugs,
                   const std::vector<Assignment>& assignments);

}  // namespace walsim::cli
