#include "cli/confirm/rehearsal.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/output/figures.hpp"
#include "real/scenario/counts.hpp"
#include "sim/fuzz/cases.hpp"
#include "sim/shrink/turns.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::cli {
namespace {

// Watches a run for the sign's error, and times its late client.
class SignWatcher final : sim::Observer {
 public:
  SignWatcher(sim::Subject& run, const Sign& sign) : Observer(run), sign_(sign) {}

  // A run that fails for a lost wakeup ends when that has come.
  [[nodiscard]] double delay() const {
    return std::max((subject_.violation() ? now() : last_receipt_) - last_chore_, 0.0);
  }

  std::string error;

 private:
  [[nodiscard]] double now() const {
    const sim::Values values = subject_.values({});
    return std::stod(std::ranges::find(values, "seconds", &sim::Values::value_type::first)->second);
  }

  void after_step(sim::ProcessId id) override {
    for (const sim::Effect& note : subject_.effects()) {
      if (note.name == "chore") last_chore_ = now();
      if (note.name == "receive" && subject_.name(id).starts_with(sign_.late_client))
        last_receipt_ = now();
      if (note.name == sim::kErrorNote && !sign_.error.empty() && error.empty() &&
          note.value.find(sign_.error) != std::string::npos) {
        error = fmt::format("{} raises {}", subject_.name(id), note.value);
      }
    }
  }

  const Sign& sign_;
  double last_chore_ = 0;
  double last_receipt_ = 0;
};

// If runs can tell this bug by its mechanism, a failure with another cause will not do.
bool is_violation_of(const Finding& finding, const sim::Trace& trace) {
  return trace.failure && trace.failure->violation.property == finding.sign.property &&
         (!real::is_known_bug(finding.id) ||
          trace.failure->violation.message.ends_with(finding.id));
}

}  // namespace

Rehearsal rehearse(const Scenario& scenario, const Finding& finding) {
  const Sign& sign = finding.sign;
  const std::unique_ptr<sim::Subject> run = scenario.experiment.subjects()();
  sim::Recorder recorder(*run);
  SignWatcher watcher(*run, sign);
  sim::follow_holds(*run, {}, sim::kRealSteps);

  Rehearsal result{.trace = recorder.trace(), .evidence = watcher.error};
  sim::label(result.trace, scenario.name, scenario.experiment);
  const std::vector<std::uint64_t> counts = run->tally().counts;
  result.is_clean = !run->violation() && !run->has_work_left() &&
                    counts[index(real::Count::run_ended_early)] == 0 &&
                    counts[index(real::Count::trap_missed)] == 0;
  if (!sign.late_client.empty()) {
    result.seconds = std::round(watcher.delay() * 1e6) / 1e6;
    result.evidence =
        fmt::format("{} has the WAL after {}", sign.late_client, time_text(*result.seconds));
  }
  if (result.trace.failure) result.evidence = sim::full_message(*result.trace.failure);
  if (result.evidence.empty()) {
    result.evidence =
        result.is_clean ? "nothing goes wrong" : "the run does not go as the workload has it";
  }
  result.shows_sign = (sign.property.empty() || is_violation_of(finding, result.trace)) &&
                      (sign.error.empty() || !watcher.error.empty()) &&
                      (!result.seconds || *result.seconds > sign.promised);
  return result;
}

}  // namespace walsim::cli
