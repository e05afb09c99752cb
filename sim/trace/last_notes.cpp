#include "sim/trace/last_notes.hpp"

#include <algorithm>
#include <map>

namespace walsim::sim {
namespace {

constexpr std::size_t kPreemptionsShown = 6;
constexpr std::size_t kNotesOfAKind = 3;

// The failure's own error heads the summary already.
bool bears_on(const Failure& failure, const Effect& effect) {
  const std::size_t slash = effect.name.find('/');
  return effect.kind == Effect::Kind::note && effect.value != failure.error &&
         (slash == std::string::npos || effect.name.substr(0, slash) == failure.violation.property);
}

}  // namespace

std::vector<Highlight> last_notes(const Trace& trace, std::size_t most) {
  std::vector<Highlight> highlights;
  std::map<std::string_view, std::size_t> shown;
  std::size_t others = 0;
  for (std::size_t i = trace.steps.size(); i-- > 0;) {
    const std::vector<Effect>& effects = trace.steps[i].effects;
    for (auto effect = effects.rbegin(); effect != effects.rend(); ++effect) {
      if (!bears_on(*trace.failure, *effect)) continue;
      const bool is_routine = effect->name != kPreemptionNote && !effect->is_fault();
      const std::size_t limit = is_routine           ? kNotesOfAKind
                                : effect->is_fault() ? most
                                                     : kPreemptionsShown;
      if (++shown[effect->name] > limit || (is_routine && ++others > most)) continue;
      highlights.push_back(highlight_of(i, *effect));
    }
  }
  std::ranges::reverse(highlights);
  return highlights;
}

}  // namespace walsim::sim
