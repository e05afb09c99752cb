#include "sim/fuzz/cases.hpp"

#include <fmt/core.h>

#include "sim/base/random.hpp"

namespace walsim::sim {
namespace {

// After this many misfits, a run takes the settings as they were given.
constexpr int kMostDraws = 20;

}  // namespace

std::uint64_t Cases::seed_of(std::uint64_t number) const {
  return Random(Random(seed).next() + number).next();
}

Case Cases::make(std::uint64_t number) const {
  Random seeds(seed_of(number));
  const Plan plan = draw_plan(seeds.next());
  for (int draws = 0; !open.empty() && draws < kMostDraws; ++draws) {
    Draft draft(base, open);
    for (const Generator* generator : generators_of(*base.model)) {
      generator->generate(draft, seeds.next());
    }
    if (base.is_real()) {
      if (is_valid(draft.experiment())) return {std::move(draft), plan, nullptr};
    } else if (auto system = try_building(draft.experiment())) {
      return {std::move(draft), plan, std::move(system)};
    }
  }
  if (base.is_real()) return {{base, open}, plan, nullptr};
  auto system = std::make_unique<System>();
  base.build(*system);
  return {{base, open}, plan, std::move(system)};
}

void went_two_ways(const Cases& cases, std::uint64_t number) {
  throw ModelError(fmt::format("it is not deterministic: run {} of seed {} went two ways",
                               number + 1, cases.seed));
}

bool is_valid(const Experiment& experiment) {
  try {
    experiment.validate();
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::unique_ptr<System> try_building(const Experiment& experiment) {
  auto system = std::make_unique<System>();
  try {
    experiment.build(*system);
  } catch (const InputError&) {
    return nullptr;
  }
  return system;
}

}  // namespace walsim::sim
