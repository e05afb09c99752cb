// What a step of a generated run costs, beside the bare switch to a fiber and back.
#include <benchmark/benchmark.h>

#include <boost/context/fiber.hpp>

#include "properties/generators/plans.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"
#include "sim/process/execution.hpp"
#include "sim/schedule/random_run.hpp"

namespace walsim {
namespace {

void report_time_per(benchmark::State& state, const char* name, std::uint64_t count) {
  state.counters[name] = {static_cast<double>(count),
                          benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

void fiber_round_trip(benchmark::State& state) {
  boost::context::fiber other([](boost::context::fiber&& caller) {
    for (;;) caller = std::move(caller).resume();
    return std::move(caller);
  });
  while (state.KeepRunning()) other = std::move(other).resume();
}

// Plans differ severalfold in how often they switch, so a few would say more about the draw.
constexpr std::uint64_t kPlans = 96;

// The engine's share: processes that do nothing but count in one cell.
void empty_model(benchmark::State& state) {
  constexpr int kStepsEach = 2000;
  std::uint64_t steps = 0;
  while (state.KeepRunning()) {
    for (std::uint64_t seed = 0; seed < kPlans; ++seed) {
      sim::System system;
      auto& cell = system.make<sim::Cell<int>>(system, "count");
      for (std::int64_t i = 0; i < state.range(0); ++i) {
        system.spawn("counter" + std::to_string(i), [&] {
          for (int n = 0; n < kStepsEach; ++n) cell.update([](int& count) { ++count; });
        });
      }
      sim::Execution run(system);
      run_randomly(run, properties::draw_plan(seed), UINT32_MAX);
      steps += run.steps();
    }
  }
  report_time_per(state, "step", steps);
}

// Whole runs, set-up included, with every safety property on and the schedulers as they are drawn.
void primary(benchmark::State& state) {
  sim::Experiment experiment("primary");
  experiment.properties = {"no-stale-fd",
                           "no-unexpected-pageaddr",
                           "read-returns-written-bytes",
                           "no-fd-leak",
                           "positions-ordered",
                           "retained-wal-is-readable",
                           "sent-is-flushed",
                           "no-deadlock",
                           "no-panic"};
  sim::Settings& settings = experiment.settings;
  settings.set("walsenders", std::to_string(state.range(0)));
  settings.set("workload", std::to_string(state.range(1)) + "*commit:3000");
  settings.set("sender", "mixed");
  settings.set("inserters", "2");
  settings.set("segment_pages", "16");
  settings.set("wal_buffers", "8");

  std::uint64_t steps = 0;
  std::uint64_t commits = 0;
  while (state.KeepRunning()) {
    for (std::uint64_t seed = 0; seed < kPlans; ++seed) {
      sim::System system;
      experiment.build(system);
      sim::Execution run(system);
      if (run_randomly(run, properties::draw_plan(seed), UINT32_MAX) != sim::Ending::settled)
        state.SkipWithError("a run did not settle");
      steps += run.steps();
      commits += static_cast<std::uint64_t>(state.range(1));
    }
  }
  report_time_per(state, "step", steps);
  report_time_per(state, "commit", commits);
}

BENCHMARK(fiber_round_trip);
BENCHMARK(empty_model)->ArgName("processes")->Arg(6)->Unit(benchmark::kMillisecond);
BENCHMARK(primary)
    ->ArgNames({"walsenders", "commits"})
    ->Args({3, 200})
    ->Args({300, 200})
    ->Args({3, 2000})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace walsim
