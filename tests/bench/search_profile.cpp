// Shows where the states of a search by sets come from: which cells multiply the vectors, and at
// which steps a process has many nodes.
//   search_profile SCENARIO SECONDS none|auto [NAME=VALUE]...
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/input/scenario.hpp"
#include "sim/search/safety/audit.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kLinesPerTable = 12;
constexpr std::size_t kMostVectorsSampled = 200'000;

void print_largest(const std::map<std::string, std::size_t>& counts) {
  std::vector<std::pair<std::size_t, std::string>> lines;
  for (const auto& [text, count] : counts) lines.emplace_back(count, text);
  std::ranges::sort(lines, std::greater());
  lines.resize(std::min(lines.size(), kLinesPerTable));
  for (const auto& [count, text] : lines) fmt::print("  {:8}  {}\n", count, text);
}

void print_processes(Automata& automata, const Layout& layout) {
  for (Level level = 0; level < layout.levels(); ++level) {
    const ProcessId id = layout.process(level);
    fmt::print("{}: {} nodes, {} with its {} cells\n", automata.system().name(id),
               automata.nodes(id).size(), layout.locals(level), layout.slots(level).size() - 1);
    std::map<std::string, std::size_t> nodes_by_step;
    for (NodeId node = 0; node < automata.nodes(id).size(); ++node) {
      ++nodes_by_step[describe_step(automata.run_to(id, node)->process())];
    }
    print_largest(nodes_by_step);
  }
}

void print_cells(const Automata& automata, Vectors& vectors) {
  std::vector<State> sample(std::min(vectors.all().size(), kMostVectorsSampled));
  for (VectorId id = 0; id < sample.size(); ++id) vectors.load(id, sample[id]);
  std::vector<Hash> prints;
  for (const State& shared : sample) prints.push_back(fingerprint(shared));
  std::map<std::string, std::size_t> merged_without;
  for (const CellBase* cell : automata.system().cells()) {
    std::set<Code> values;
    std::vector<Hash> rest = prints;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      values.insert(sample[i][cell->id()]);
      rest[i] -= slot_hash(cell->id(), sample[i][cell->id()]);
    }
    std::ranges::sort(rest);
    merged_without[fmt::format("{} ({} values)", cell->name(), values.size())] =
        static_cast<std::size_t>(rest.end() - std::unique(rest.begin(), rest.end()));
  }
  fmt::print("of the first {} vectors, this many differ from another only in:\n", sample.size());
  print_largest(merged_without);
}

void profile(const Builder& build, const SearchOptions& options) {
  Budget budget(options);
  Automata automata(build);
  StateSpace space(automata, budget);
  audit_walks(build, space, budget, {});
  Symmetry symmetry(space, budget, options.reduce);
  Fusion fusion(space, symmetry);
  Survey survey(space, budget, space.initial());
  std::unique_ptr<SetSearch> search;
  std::string ending;
  while (ending.empty()) {
    search = std::make_unique<SetSearch>(
        space, budget, survey, symmetry,
        SetSearch::Options{.fusion = options.reduce ? &fusion : nullptr});
    try {
      search->run();
      ending = search->violated().value_or("holds");
    } catch (const OutOfBudget& limit) {
      ending = fmt::format("about {:.0f}% done when {}", budget.done() * 100, limit.what());
    } catch (const FusedTooMuch&) {
      fmt::print("fused too much; starts again after {} visits\n", search->visit_count());
    }
  }
  SetSearch& sets = *search;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{}: {} states, {} vectors, {} visits, {} edges, {:.1f} CPU s, {} MB\n", ending,
             sets.states(), sets.vectors().all().size(), sets.visit_count(),
             automata.edges().size(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
             usage.ru_maxrss / 1024);
  std::ignore = std::fflush(stdout);
  print_cells(automata, sets.vectors());
  print_processes(automata, sets.layout());
}

}  // namespace
}  // namespace walsim::sim

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3) {
    throw walsim::sim::InputError(
        "usage: search_profile SCENARIO SECONDS none|auto [NAME=VALUE]...");
  }
  walsim::cli::Scenario scenario = walsim::cli::load_scenario(words[0]);
  for (const std::string& word : std::span(words).subspan(3)) {
    const std::size_t equals = word.find('=');
    scenario.apply({{word.substr(0, equals), word.substr(equals + 1), word}});
  }
  walsim::sim::profile(scenario.experiment.builder(),
                       {.reduce = words[2] != "none", .max_seconds = std::stod(words[1])});
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fputs((std::string(error.what()) + "\n").c_str(), stderr);
  return 2;
}
