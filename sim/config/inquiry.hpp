// Questions that a search or a campaign answers on the side, about what had an effect on it.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "sim/config/experiment.hpp"

namespace walsim::sim {

// The same for a patch in every system that has it.
enum class PatchKey : Hash {};
PatchKey key_of(const Patch& patch);
bool has_run(const System& system, PatchKey key);

// Did this patch run? Or would any step have gone differently in another system?
template <class Other>
using InquiryOf = std::vector<std::variant<PatchKey, Other>>;
using Inquiry = InquiryOf<Changes>;

// The other systems are those of `experiment` after the changes.
InquiryOf<Builder> with_builders(const Inquiry& inquiry, const Experiment& experiment);

// For each question, 1 for yes and 0 for no.
using Answers = std::vector<std::uint64_t>;

}  // namespace walsim::sim
