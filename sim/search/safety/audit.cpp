#include "sim/search/safety/audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/errors.hpp"
#include "sim/base/sanitizers.hpp"
#include "sim/process/execution.hpp"
#include "sim/run/follow.hpp"
#include "sim/search/automata/blame.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kSeed = 1;
constexpr std::size_t kMostWalks = 48;
constexpr std::size_t kStepsOfAllWalks = 20'000;
constexpr std::size_t kStepsWithoutNews = 400;

// A sanitized walsim proves nothing, and is there to test the engine.
#if defined(SIM_ASAN) || defined(SIM_TSAN)
constexpr std::size_t kThoroughness = 0;
#else
constexpr std::size_t kThoroughness = 20;
#endif

// The real system, made to take the same steps as the automata.
class Twin : Pinned {
 public:
  Twin(System& system, Automata& automata)
      : automata_(automata), paths_(automata.process_count()), run_(system) {
    run_.observes_cells = run_.keeps_keys = true;
    run_.before_write = [this](const CellBase& cell) { written_.emplace_back(&cell, cell.hash()); };
    run_.start();
  }

  void check_deadlock() { run_.check_deadlock(); }
  [[nodiscard]] const std::optional<Violation>& violation() const { return run_.violation(); }

  void take(const Edge& edge) {
    paths_[index(edge.process)].push_back(&edge);
    written_.clear();
    const bool agrees =
        run_.step(edge.move()) == edge.how && violation() == edge.violation &&
        wrote_the_same(edge) &&
        (!edge.restarts.empty() || run_.process(edge.process).key() == edge.next_key);
    if (!agrees) explain(edge.process);
    for (const ProcessId victim : edge.restarts) paths_[index(victim)].clear();
  }

  // Compares who is waiting, and what the checks at rest say.
  void compare(StateView state, const Successors& expected) {
    const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
    for (const ProcessId id : run_.processes()) {
      const Node& node = automata_.node(id, state[automata_.cell_count() + index(id)]);
      follow(node.step, value_of, [&](const Edge& edge) {
        if (edge.how != run_.readiness(id)) explain(id, edge);
      });
      if (!expected.at_rest || !node.has_check || violation()) continue;
      run_.process(id).check_at_rest();
      follow(node.check, value_of, [&](const Edge& edge) {
        if (edge.violation != violation()) explain(id, edge);
      });
    }
  }

 private:
  bool wrote_the_same(const Edge& edge) {
    for (const Write& write : edge.writes) {
      const CellBase* cell = run_.system().cells()[write.cell];
      if (cell->hash() != automata_.hash_of(write.cell, write.value)) return false;
      std::erase_if(written_, [&](const auto& each) { return each.first == cell; });
    }
    while (!written_.empty()) {
      const auto [cell, before] = written_.front();
      if (cell->hash() != before) return false;
      std::erase_if(written_, [cell = cell](const auto& each) { return each.first == cell; });
    }
    return true;
  }

  [[noreturn]] void explain(ProcessId id, const Edge& last) {
    paths_[index(id)].push_back(&last);
    explain(id);
  }

  [[noreturn]] void explain(ProcessId id) {
    const Path& path = paths_[index(id)];
    blame_if_parting(automata_, path);
    throw ModelError(fmt::format(
        "{} is not deterministic: at {}, it behaves differently alone and beside the others. "
        "Processes and monitors may share state only through cells",
        run_.name(id), describe_step(automata_.run_to(id, path.back()->from)->process())));
  }

  Automata& automata_;
  std::vector<Path> paths_;  // by process, since it last started
  std::vector<std::pair<const CellBase*, Hash>> written_;
  Execution run_;
};

// Stays with one process for a while, and for as long as that leads to new nodes: a loop whose
// keys never merge then soon shows.
const Edge* pick(const Path& steps, const Edge* last, bool stay, Random& random) {
  Path own;
  if (last != nullptr && stay) {
    std::copy_if(steps.begin(), steps.end(), std::back_inserter(own),
                 [&](const Edge* step) { return step->process == last->process; });
  }
  const Path& among = own.empty() ? steps : own;
  return among[random.below(among.size())];
}

struct RandomWalk {
  Path path;
  std::optional<Fault> failure;
};

RandomWalk walk(const Builder& build, StateSpace& space, const Schedule& prefix, Random& random) {
  System system;
  {
    // A builder may give a global a new block, which the automata's processes then use too.
    const HookScope scope(&Ledger::lasting());
    build(system);
  }
  Automata& automata = space.automata();
  Twin twin(system, automata);
  AutomataRun lead{space, space.initial()};
  follow_schedule(lead, prefix);
  for (const Edge* edge : lead.path) twin.take(*edge);
  State& state = lead.state;
  const std::uint32_t turn = 1U << random.below(6);
  RandomWalk result;
  Successors next;
  for (std::size_t stale = 0; stale < kStepsWithoutNews; ++stale) {
    const std::size_t known = automata.edges().size();
    space.expand(state, next);
    twin.compare(state, next);
    result.failure = space.failure(state, next);
    if (result.failure || next.steps.empty()) break;
    const bool is_news = automata.edges().size() != known;
    if (is_news) stale = 0;
    const Edge* last = result.path.empty() ? nullptr : result.path.back();
    const bool stay = random.below(turn) != 0 || (is_news && turn > 4);
    result.path.push_back(pick(next.steps, last, stay, random));
    twin.take(*result.path.back());
    space.apply(state, next, *result.path.back());
  }
  return result;
}

}  // namespace

std::optional<Finding> audit_walks(const Builder& build, StateSpace& space, Budget& budget,
                                   const Schedule& prefix, Walks walks) {
  const std::size_t effort = walks == Walks::thorough ? kThoroughness : 1;
  Random random(kSeed * effort);
  for (std::size_t done = 0, steps = 0;
       done < kMostWalks * effort && steps < kStepsOfAllWalks * effort; ++done) {
    budget.check();
    RandomWalk result = walk(build, space, prefix, random);
    steps += result.path.size();
    if (result.failure) return finding_of(*result.failure, std::move(result.path));
  }
  return std::nullopt;
}

Violation confirm(const Builder& build, Automata& automata, const Finding& finding) {
  System system;
  build(system);
  Twin twin(system, automata);
  const SearchOptions unlimited;
  Budget budget(unlimited);
  StateSpace space(automata, budget);
  State state = space.initial();
  for (const Edge* edge : finding.path) {
    twin.take(*edge);
    space.apply(state, {}, *edge);
  }
  if (!twin.violation()) {
    Successors next;
    space.expand(state, next);
    twin.compare(state, next);
    if (next.at_rest) twin.check_deadlock();
  }
  if (const std::optional<Violation>& violation = twin.violation()) return *violation;
  throw ModelError("direct execution does not confirm the violation of " + finding.property +
                   " that the search found");
}

}  // namespace walsim::sim
