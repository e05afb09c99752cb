#include "sim/search/liveness/stopwatch.hpp"

#include <algorithm>
#include <map>

#include "sim/base/errors.hpp"
#include "sim/process/alike.hpp"
#include "sim/search/liveness/recurrence.hpp"
#include "sim/search/liveness/worst_case.hpp"
#include "sim/search/sets/owners.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kLongestTimed = 2000;
constexpr std::string_view kOverLimit = "the stopwatch has run out";

// The system's liveness properties, where no judge looks for them.
struct Unjudged : Liveness {};

// The monitor that counts the steps of one ticket, and fails beyond the watch's limit.
struct Stopwatch {
  Stopwatch(System& system, const Stopwatches::Watch& watch)
      : obligation(system.find<Unjudged>()->obligations[watch.obligation]),
        steps(system, "ghost.stopwatch") {
    steps.belongs_to(obligation.debtor);
    system.make<TopLevel>(TopLevel{obligation.debtor});
    system.on<StepBegun>([this, watch](StepBegun step) { count(watch, step.process); });
    system.spawn("stopwatch", [this] {
      const WhenAtRest check([this] {
        if (!obligation.open->get().empty()) fail(obligation.property, "it needs a timeout");
      });
      wait({.operation = "watch", .ready = [] { return false; }, .idle = true});
    });
    // The one that is timed is like no other.
    for (std::vector<ProcessId>& group : Alike::in(system).groups)
      std::erase(group, obligation.debtor);
  }

  // Whoever could open the ticket again clears the count first.
  void count(const Stopwatches::Watch& watch, ProcessId id) {
    const bool counts = obligation.counts(id, watch.ticket);
    if (!counts && !watch.writers.contains(id)) return;
    if (!obligation.open->get().contains(watch.ticket)) return steps.set(0);
    if (counts && ++steps.edit() > watch.limit) fail(obligation.property, std::string(kOverLimit));
  }

  const Obligation& obligation;
  Cell<std::uint64_t> steps;
};

std::uint64_t highest_count(Automata& automata) {
  const Cell<std::uint64_t>& steps = automata.system().find<Stopwatch>()->steps;
  std::uint64_t highest = 0;
  for (const Code value : automata.values_written(steps)) {
    highest = std::max(highest, automata.value_of(steps, value));
  }
  return highest;
}

// The newest open ticket of each value that the obligation's cell can have.
std::set<Ticket> tickets_opened(const Automata& automata, const Obligation& obligation) {
  std::set<Code> values = automata.values_written(*obligation.open);
  values.insert(0);
  std::set<Ticket> tickets;
  for (const Code value : values) {
    const Tickets open = automata.value_of(*obligation.open, value);
    if (!open.empty()) tickets.insert(open.upto);
  }
  return tickets;
}

std::set<ProcessId> writers_of(const Automata& automata, const CellBase& cell) {
  std::set<ProcessId> writers;
  for (const Edge& edge : automata.edges()) {
    if (std::ranges::count(edge.writes, cell.id(), &Write::cell) != 0) writers.insert(edge.process);
  }
  return writers;
}

// The result holds or is violated. Throws OutOfBudget otherwise.
SearchResult search_timed(const Builder& build, const SearchOptions& options,
                          const Stopwatches::Watch& watch, const Inspection& inspect) {
  const Builder timed = [plain = without_liveness(build), &watch](System& system) {
    plain(system);
    system.make<Stopwatch>(system, watch);
  };
  SearchResult result = search_safety(timed, options, inspect);
  if (result.outcome == Outcome::incomplete) throw OutOfBudget(result.why_incomplete);
  return result;
}

}  // namespace

Builder without_liveness(const Builder& build) {
  return [&build](System& system) {
    build(system);
    system.make<Unjudged>(Unjudged{std::exchange(Liveness::of(system), {})});
  };
}

Stopwatches::Stopwatches(Automata& automata) {
  const Liveness& liveness = *automata.system().find<Unjudged>();
  bool forbids_restless_loops = !liveness.rest_property.empty();
  for (std::size_t i = 0; i < liveness.obligations.size(); ++i) {
    const Obligation& obligation = liveness.obligations[i];
    if (obligation.deadline == Deadline::eventually) {
      has_no_bad_loop_ = has_no_bad_loop_ && settles_by_itself(automata, obligation);
      continue;
    }
    forbids_restless_loops = true;
    const std::set<ProcessId> writers = writers_of(automata, *obligation.open);
    // A count that is far beyond what the debtor could do without repeating itself suggests a loop.
    const std::uint64_t patience =
        std::min<std::uint64_t>(2 * automata.nodes(obligation.debtor).size() + 32, kLongestTimed);
    const bool has_limit = obligation.limit != 0;
    for (const Ticket ticket : tickets_opened(automata, obligation))
      watches_.push_back({i, obligation.property, ticket, has_limit ? obligation.limit : patience,
                          has_limit, writers});
  }
  has_no_bad_loop_ = has_no_bad_loop_ && (!forbids_restless_loops || loops_need_timeouts(automata));
}

bool Stopwatches::decide(const Builder& build, SearchOptions options, SearchResult& result) const {
  options.inquiry.clear();
  options.advises_if_cut_short = false;
  std::map<std::string, Watch> longest;  // by property, with the count in place of the limit
  for (Watch watch : watches_) {
    std::optional<std::uint64_t> steps;
    SearchResult timed = search_timed(
        build, options, watch,
        [&](Automata& automata, StateCount /*states*/) { steps = highest_count(automata); });
    if (timed.violation) {
      if (!watch.is_promised && timed.violation->message == kOverLimit) return false;
      report_breach(build, watch.property, {std::move(timed.schedule)}, result);
      return true;
    }
    if (!steps) return false;
    if (result.doubts->empty()) result.doubts = timed.doubts;
    watch.limit = *steps;
    Watch& known = longest.try_emplace(watch.property, watch).first->second;
    if (watch.limit > known.limit) known = watch;
  }
  if (!has_no_bad_loop_) return false;

  // One step less is a violation, and the run to that is the worst case.
  options.most_states_for_shortest = 0;
  for (auto& [property, watch] : longest) {
    if (watch.limit-- == 0) continue;
    result.worst_cases.push_back(
        {property, watch.limit + 1, search_timed(build, options, watch, {}).schedule});
    confirm_worst_case(build, result.worst_cases.back());
  }
  return true;
}

}  // namespace walsim::sim
