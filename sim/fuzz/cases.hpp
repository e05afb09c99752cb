// The numbered runs of a campaign. Each follows from the seed and its number alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sim/config/inquiry.hpp"
#include "sim/fuzz/generator.hpp"
#include "sim/schedule/plan.hpp"

namespace walsim::sim {

// The step limit of a run, for each of its processes, unless the user sets one.
inline constexpr std::uint64_t kStepsPerProcess = 100'000;

inline constexpr std::uint64_t kRealSteps = 5'000'000;  // the same for all real programs together

// The settings and the scheduling of one run.
struct Case {
  Draft draft;
  Plan plan;
  std::unique_ptr<System> system;  // as built, unless it is of real programs
};

// A run that has violated a property, not yet shrunk. Its draft refers to Cases::open.
struct FailedRun {
  std::uint64_t number = 0;
  Draft draft;
  Plan plan;
  Violation violation;
  Witness witness;
  std::string why_no_witness{};  // the limit that keeping the run's moves met, if it met one
  Tally tally{};
};

// What a campaign draws its runs from. Its threads share one, and only read it.
struct Cases {
  [[nodiscard]] std::uint64_t seed_of(std::uint64_t number) const;

  // Throws InputError only if `base` itself cannot be built. The case refers to `open`.
  [[nodiscard]] Case make(std::uint64_t number) const;

  [[nodiscard]] std::uint64_t real_step_limit() const { return most_steps.value_or(kRealSteps); }
  [[nodiscard]] std::uint64_t step_limit(const System& system) const {
    return most_steps.value_or(kStepsPerProcess * system.processes().size());
  }

  Experiment base;
  SettingNames open{};
  std::function<Plan(std::uint64_t seed)> draw_plan;
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> most_steps{};

  // Whether `base` is worth many runs as it stands. If it is small, later runs are then guided.
  bool dwells_on_base = false;

  Inquiry inquiry{};
};

// Throws ModelError.
[[noreturn]] void went_two_ways(const Cases& cases, std::uint64_t number);

bool is_valid(const Experiment& experiment);

// Null if the settings do not fit together.
std::unique_ptr<System> try_building(const Experiment& experiment);

}  // namespace walsim::sim
