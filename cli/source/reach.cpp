#include "cli/source/reach.hpp"

#include <algorithm>
#include <atomic>

#include "cli/input/built_in.hpp"
#include "cli/input/scenario.hpp"
#include "cli/options.hpp"
#include "properties/generators/plans.hpp"
#include "sim/base/threads.hpp"
#include "sim/fuzz/batch.hpp"

namespace walsim::cli {
namespace {

constexpr std::uint64_t kStepsForReach = 4000;

std::vector<const sim::Patch*> add_probes(sim::System& system) {
  std::vector<const sim::Patch*> probes;
  for (const sim::FunctionBase* function : sim::FunctionBase::all()) {
    try {
      probes.push_back(
          &system.rewrite(static_cast<const sim::Function<void()>&>(*function), nullptr));
    } catch (const sim::InputError&) {
      // A patch has rewritten it, so a copy would be refused too.
    }
  }
  return probes;
}

Reach reach_of(const std::string& scenario) {
  const sim::Experiment experiment = load_scenario(scenario).experiment;
  sim::Model probed = *experiment.model;
  probed.build = [&experiment](sim::System& system, const sim::Settings& settings) {
    experiment.model->build(system, settings);
    add_probes(system);
  };
  sim::Cases cases{
      .base = experiment, .draw_plan = properties::draw_plan, .most_steps = kStepsForReach};
  cases.base.model = &probed;

  sim::System sample;
  experiment.build(sample);
  const std::vector<const sim::Patch*> probes = add_probes(sample);
  for (const sim::Patch* probe : probes) cases.inquiry.emplace_back(key_of(*probe));

  Reach reach{.scenario = scenario, .properties = experiment.properties.size()};
  sim::Coverage covered(experiment.goals.size(), probes.size());
  for (std::uint64_t run = 0; run < kRunsForReach; ++run) {
    if (sim::run_batch(cases, {run, run + 1}, covered, [](std::uint64_t) { return true; })) {
      reach.seems_to_hold = false;
    }
  }
  reach.seems_to_hold &= std::ranges::count(covered.goals, 0U) == 0;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (covered.answers[i] != 0) reach.functions.insert(probes[i]->function->name());
  }
  return reach;
}

}  // namespace

std::vector<Reach> measure_reach() {
  std::vector<Reach> all;
  for (const ScenarioFile& file : sim::Registry<ScenarioFile>::all()) {
    if (file.comes_with_walsim) all.push_back({file.name});
  }
  std::atomic<std::size_t> next = 0;
  sim::in_parallel(std::min<std::size_t>(thread_count({}), all.size()), [&](std::size_t) {
    for (std::size_t i = next++; i < all.size(); i = next++) all[i] = reach_of(all[i].scenario);
  });
  return all;
}

}  // namespace walsim::cli
