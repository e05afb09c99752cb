#include "sim/search/liveness/graph_analysis.hpp"

#include <algorithm>
#include <set>

#include "sim/run/follow.hpp"
#include "sim/search/liveness/state_graph.hpp"
#include "sim/search/liveness/worst_case.hpp"
#include "sim/search/proof/merges.hpp"

namespace walsim::sim {
namespace {

using Situation = StateGraph::Situation;

std::vector<const Cell<Tickets>*> cells_of(const Liveness& liveness) {
  std::vector<const Cell<Tickets>*> cells;
  const auto add = [&](const Cell<Tickets>* cell) {
    if (std::ranges::count(cells, cell) == 0) cells.push_back(cell);
  };
  for (const Obligation& obligation : liveness.obligations) {
    add(obligation.open);
    for (const Helper& helper : obligation.helpers) add(helper.serving);
  }
  return cells;
}

State state_after(StateSpace& space, const Schedule& prefix) {
  AutomataRun run{space, space.initial()};
  follow_schedule(run, prefix);
  return run.state;
}

class GraphAnalysis {
 public:
  GraphAnalysis(const Builder& build, const SearchOptions& options, Budget& budget)
      : build_(build),
        prefix_(options.prefix),
        budget_(budget),
        automata_(build),
        liveness_(*automata_.system().find<Liveness>()),
        space_(automata_, budget),
        states_(space_, budget, state_after(space_, prefix_), cells_of(liveness_)),
        walks_(states_.graph(), budget) {}

  void run(SearchResult& result) {
    budget_.enter("looking for loops and longest paths");
    const std::optional<Lasso> restless = find_restless_loop();
    for (const Obligation& obligation : liveness_.obligations) {
      for (const Ticket ticket : tickets_of(obligation)) {
        if (const auto run = examine(obligation, ticket, restless.has_value())) {
          return report(*run, obligation.property, result);
        }
      }
    }
    if (restless && !liveness_.rest_property.empty()) {
      return report(*restless, liveness_.rest_property, result);
    }
    budget_.enter("proving the merges");
    // The first search has mostly had the same doubts, in the same words or nearly.
    std::vector<std::string> doubts = audit_merges(automata_, budget_);
    if (!result.doubts || result.doubts->empty()) result.doubts = std::move(doubts);
    for (const WorstCase& worst : worst_cases_) confirm_worst_case(build_, worst);
    std::erase_if(worst_cases_, [](const WorstCase& worst) { return worst.steps == 0; });
    result.worst_cases = worst_cases_;
  }

 private:
  // A fair loop without a timeout. If there is none at all, no region needs searching for one.
  [[nodiscard]] std::optional<Lasso> find_restless_loop() const {
    const auto is_bounded = [](const Obligation& each) {
      return each.deadline == Deadline::bounded;
    };
    if (liveness_.rest_property.empty() &&
        std::ranges::none_of(liveness_.obligations, is_bounded)) {
      return std::nullopt;
    }
    return walks_.fair_loop({std::vector<bool>(states_.graph().size(), true), false});
  }

  [[nodiscard]] std::set<Ticket> tickets_of(const Obligation& obligation) const {
    std::set<Ticket> tickets;
    for (Situation situation = 0; situation < states_.situation_count(); ++situation) {
      const Tickets open = states_.value_in(situation, *obligation.open);
      if (!open.empty()) tickets.insert(open.upto);
    }
    return tickets;
  }

  [[nodiscard]] std::vector<bool> situations_with(Ticket ticket, const Cell<Tickets>& cell) const {
    std::vector<bool> holds(states_.situation_count());
    for (Situation situation = 0; situation < holds.size(); ++situation) {
      holds[situation] = states_.value_in(situation, cell).contains(ticket);
    }
    return holds;
  }

  [[nodiscard]] Region region_of(const Obligation& obligation, Ticket ticket) const {
    const std::vector<bool> open = situations_with(ticket, *obligation.open);
    Region region{std::vector<bool>(states_.graph().size())};
    for (Vertex vertex = 0; vertex < region.inside.size(); ++vertex) {
      region.inside[vertex] = open[states_.situation_of(vertex)];
    }
    return region;
  }

  // A run that violates the obligation. It has no loop if its end is enough to show that.
  std::optional<Lasso> examine(const Obligation& obligation, Ticket ticket, bool can_be_restless) {
    const bool bounded = obligation.deadline == Deadline::bounded;
    Region region = region_of(obligation, ticket);
    region.with_timeouts = !bounded;
    if (auto walk = walks_.dead_end(region)) return Lasso{std::move(*walk), {}};
    if (!bounded) return walks_.lasting_loop(region);
    if (can_be_restless) {
      if (auto lasso = walks_.fair_loop(region)) return lasso;
    }
    region.with_timeouts = true;
    return measure(obligation, ticket, region);
  }

  std::optional<Lasso> measure(const Obligation& obligation, Ticket ticket, const Region& region) {
    std::vector<std::uint64_t> counted(states_.situation_count(),
                                       std::uint64_t{1} << index(obligation.debtor));
    for (const Helper& helper : obligation.helpers) {
      const std::vector<bool> serving = situations_with(ticket, *helper.serving);
      for (Situation situation = 0; situation < counted.size(); ++situation) {
        if (serving[situation]) counted[situation] |= std::uint64_t{1} << index(helper.process);
      }
    }
    const auto counts = [&](Vertex from, const Arc& arc) {
      return (counted[states_.situation_of(from)] >> arc.process & 1U) != 0;
    };

    WorstCase& worst = worst_case_of(obligation.property);
    const auto needed = static_cast<std::uint32_t>(
        obligation.limit == 0 ? worst.steps : std::min(worst.steps, obligation.limit));
    auto [stay, unbounded] = walks_.longest_stay(region, counts, needed + 1);
    if (unbounded) return unbounded;
    if (obligation.limit != 0 && stay.weight > obligation.limit) return Lasso{stay.walk, {}};
    if (stay.weight > worst.steps) {
      worst = {obligation.property, stay.weight, schedule_along(stay.walk)};
    }
    return std::nullopt;
  }

  WorstCase& worst_case_of(const std::string& property) {
    const auto found = std::ranges::find(worst_cases_, property, &WorstCase::property);
    return found != worst_cases_.end() ? *found : worst_cases_.emplace_back(WorstCase{property});
  }

  [[nodiscard]] Schedule schedule_along(const Walk& walk) const {
    Schedule schedule = prefix_;
    for (Move& move : states_.schedule_along(walk)) schedule.push_back(std::move(move));
    return schedule;
  }

  void report(const Lasso& lasso, const std::string& property, SearchResult& result) const {
    Walk walk = lasso.prefix;
    walk.insert(walk.end(), lasso.loop.begin(), lasso.loop.end());
    Witness witness{schedule_along(walk)};
    if (!lasso.loop.empty()) witness.loop_start = prefix_.size() + lasso.prefix.size();
    report_breach(build_, property, std::move(witness), result);
  }

  const Builder& build_;
  const Schedule& prefix_;
  Budget& budget_;
  Automata automata_;
  const Liveness& liveness_;
  StateSpace space_;
  StateGraph states_;
  WalkFinder walks_;
  std::vector<WorstCase> worst_cases_;
};

}  // namespace

void judge_on_graph(const Builder& build, const SearchOptions& options, Budget& budget,
                    SearchResult& result) {
  GraphAnalysis(build, options, budget).run(result);
}

}  // namespace walsim::sim
