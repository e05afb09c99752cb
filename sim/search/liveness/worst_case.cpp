#include "sim/search/liveness/worst_case.hpp"

#include <fmt/core.h>

#include <map>

#include "sim/base/errors.hpp"
#include "sim/process/judge.hpp"
#include "sim/run/follow.hpp"

namespace walsim::sim {

Attainment confirm_worst_case(const Builder& build, const WorstCase& worst) {
  Execution run(build);
  std::map<std::pair<const Obligation*, std::uint64_t>, Attainment> tickets;
  follow_witness(run, {worst.schedule}, [&](std::size_t number, const Move& move) {
    for (const Debt& debt : run.judge()->debts()) {
      const Obligation& obligation = *debt.obligation;
      if (obligation.property != worst.property) continue;
      Attainment& so_far = tickets[{&obligation, debt.since}];
      if (debt.counts(move.process)) so_far.counted.push_back(number);
      if (!so_far.what.empty()) continue;
      so_far.what = run.name(obligation.debtor) + " to " + obligation.deed(debt.ticket);
      so_far.first_step = debt.since - 1;
    }
    return true;
  });
  Attainment longest;
  for (const auto& [ticket, attainment] : tickets) {
    if (attainment.counted.size() > longest.counted.size()) longest = attainment;
  }
  if (longest.counted.size() != worst.steps) {
    throw ModelError(
        fmt::format("the worst case of {} has {} steps on the automata, but {} when "
                    "the real processes run it",
                    worst.property, worst.steps, longest.counted.size()));
  }
  return longest;
}

void report_breach(const Builder& build, const std::string& property, Witness witness,
                   SearchResult& result) {
  const Overtime overtime;
  result.violation = confirm_witness(Execution(build), witness);
  if (!result.violation) {
    throw ModelError(property + " is violated on the automata, but not by the real processes");
  }
  result.outcome = Outcome::violated;
  result.schedule = std::move(witness.schedule);
  result.loop_start = witness.loop_start;
  result.goals_missed.clear();
}

}  // namespace walsim::sim
