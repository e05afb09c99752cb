// The model's part of a review: every scenario that runs the patch, with it and without.
#pragma once

#include "cli/review/review.hpp"

namespace walsim::cli {

// Whether this setting switches a patch of the model on or off, rather than sizing a scenario.
bool names_a_patch(const std::string& setting);

// Both runs of a scenario get those of `context` that it has. Throws InputError if none takes them.
void review_in_model(Review& review, const std::vector<Assignment>& patch,
                     const std::vector<Assignment>& context, const Arguments& arguments,
                     double seconds);

}  // namespace walsim::cli
