#include "cli/source/reach.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>

#include "cli/input/built_in.hpp"
#include "cli/input/scenario.hpp"
#include "cli/options.hpp"
#include "properties/generators/plans.hpp"
#include "sim/base/threads.hpp"
#include "sim/fuzz/batch.hpp"

namespace walsim::cli {
namespace {

constexpr std::uint64_t kStepsForReach = 4000;

// As a part of one run's system, it tells `reached` what ran when that system is taken down.
class Probes : sim::Pinned {
 public:
  Probes(sim::System& system, std::set<std::string_view>& reached)
      : system_(system), reached_(reached) {
    for (const sim::FunctionBase* function : sim::FunctionBase::all()) {
      if (reached.contains(function->name())) continue;
      try {
        probes_.push_back(&system.probe(*function));
      } catch (const sim::InputError&) {
        // A patch has rewritten it, so a copy would be refused too.
      }
    }
  }

  ~Probes() {
    for (const sim::Patch* probe : probes_) {
      if (system_.has_run(*probe)) reached_.insert(probe->function->name());
    }
  }

 private:
  const sim::System& system_;
  std::set<std::string_view>& reached_;
  std::vector<const sim::Patch*> probes_;
};

void measure(Reach& reach) {
  const Scenario scenario = load_scenario(reach.scenario);
  const sim::Experiment& experiment = scenario.experiment;
  sim::Model probed = *experiment.model;
  probed.build = [&](sim::System& system, const sim::Settings& settings) {
    experiment.model->build(system, settings);
    system.make<Probes>(system, reach.functions);
    system.on<sim::Complaint>(
        [&](const sim::Complaint& complaint) { reach.errors.emplace(complaint.text); });
  };
  sim::Cases cases{
      .base = experiment, .draw_plan = properties::draw_plan, .most_steps = kStepsForReach};
  cases.base.model = &probed;
  reach.is_for_fuzz = scenario.is_meant_for_fuzz();
  if (reach.is_for_fuzz) cases.open = sim::open_settings(probed, scenario.chosen);

  sim::Coverage covered(experiment.goals.size());
  for (std::uint64_t run = 0; run < kRunsForReach; ++run) {
    if (sim::run_batch(cases, {run, run + 1}, covered, [](std::uint64_t) { return true; })) {
      reach.seems_to_hold = false;
    }
  }
  reach.seems_to_hold &= std::ranges::count(covered.goals, 0U) == 0;
  reach.properties = experiment.properties.size();
}

}  // namespace

std::vector<Reach> measure_reach() {
  std::vector<Reach> all;
  for (const ScenarioFile& file : sim::Registry<ScenarioFile>::all()) {
    if (file.comes_with_walsim && !load_scenario(file.name).experiment.is_real())
      all.push_back({file.name});
  }
  std::atomic<std::size_t> next = 0;
  sim::in_parallel(std::min<std::size_t>(thread_count({}), all.size()), [&](std::size_t) {
    for (std::size_t i = next++; i < all.size(); i = next++) measure(all[i]);
  });
  return all;
}

std::vector<std::string> scenarios_that_reach(std::string_view function,
                                              const std::vector<Reach>& all) {
  std::vector<std::string> names;
  for (const Reach& reach : all) {
    if (reach.functions.contains(function)) names.push_back(reach.scenario);
  }
  return names;
}

std::vector<Reach> take_reached(std::vector<std::string>& functions) {
  const std::vector<Reach> all = measure_reach();
  std::vector<Reach> scenarios;
  for (;;) {
    const Reach& best = *std::ranges::max_element(all, {}, [&](const Reach& reach) {
      const auto count = std::ranges::count_if(
          functions, [&](const std::string& name) { return reach.functions.contains(name); });
      return std::tuple(count > 0 && !reach.is_for_fuzz, count > 0 && reach.seems_to_hold, count,
                        reach.properties);
    });
    const auto is_reached = [&](const std::string& name) { return best.functions.contains(name); };
    if (std::erase_if(functions, is_reached) == 0) return scenarios;
    scenarios.push_back(best);
  }
}

}  // namespace walsim::cli
