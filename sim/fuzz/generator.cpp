#include "sim/fuzz/generator.hpp"

namespace walsim::sim {

std::vector<const Generator*> generators_of(const Model& model) {
  std::vector<const Generator*> found;
  for (const Generator& generator : Registry<Generator>::all()) {
    if (generator.model == model.name) found.push_back(&generator);
  }
  return found;
}

std::optional<Draft> changed(const Draft& draft, const Changes& changes) {
  Draft candidate = draft;
  bool differs = false;
  for (const auto& [name, text] : changes) {
    if (!candidate.is_open(name)) return std::nullopt;
    candidate.set(name, text);
    differs = differs || candidate.settings().entries().at(name).value !=
                             draft.settings().entries().at(name).value;
  }
  return differs ? std::optional(std::move(candidate)) : std::nullopt;
}

bool offer_simpler(const Draft& draft, Offer offer) {
  bool simpler = false;
  for (const Generator* generator : generators_of(*draft.experiment().model)) {
    if (!generator->simplify) continue;
    generator->simplify(draft, [&](const Changes& changes) {
      const bool taken = offer(changes);
      simpler = simpler || taken;
      return taken;
    });
  }
  return simpler;
}

SettingNames open_settings(const Model& model, const SettingNames& fixed) {
  SettingNames open;
  for (const Generator* generator : generators_of(model)) {
    for (const std::string& name : generator->varies) {
      if (!fixed.contains(name)) open.insert(name);
    }
  }
  return open;
}

}  // namespace walsim::sim
