// The search for the point of no return, against fixed points on the whole graph.
#include "sim/search/explore/doom.hpp"

#include <gtest/gtest.h>

#include <map>

#include "sim/search/explicit/state_space.hpp"
#include "sim/search/search.hpp"
#include "tests/sim/generated_programs.hpp"

namespace walsim::sim {
namespace {

class WholeGraph {
 public:
  WholeGraph(const Builder& build, Timers timers) : automata_(build), timers_(timers) {}

  bool is_doomed(const Schedule& schedule) {
    State state = space_.initial();
    for (const Move& move : schedule) {
      if (space_.take(state, move)->violation) return true;
    }
    explore(state);
    std::map<State, bool> safe = spread(fails_);
    for (auto& [each, is_set] : safe) is_set = !is_set;
    return !spread(safe).at(state);
  }

 private:
  void explore(const State& start) {
    for (std::vector<State> todo = {start}; !todo.empty();) {
      const State state = todo.back();
      todo.pop_back();
      if (fails_.contains(state)) continue;
      Successors next;
      space_.expand(state, next);
      if ((fails_[state] = space_.failure_at_rest(state, next).has_value())) continue;
      for (const Edge* step : next.steps) {
        const bool too_early = timers_ == Timers::only_at_rest && !next.at_rest;
        if (step->how == Readiness::timeout && too_early) continue;
        fails_[state] |= step->violation.has_value();
        if (step->violation) continue;
        space_.apply(todo.emplace_back(state), next, *step);
        sources_[todo.back()].push_back(state);
      }
    }
  }

  // To every state from which a marked one can be reached.
  std::map<State, bool> spread(std::map<State, bool> marked) {
    std::vector<State> todo;
    for (const auto& [state, is_set] : marked) {
      if (is_set) todo.push_back(state);
    }
    while (!todo.empty()) {
      const State state = todo.back();
      todo.pop_back();
      for (const State& source : sources_[state]) {
        if (!std::exchange(marked[source], true)) todo.push_back(source);
      }
    }
    return marked;
  }

  SearchOptions options_;
  Budget budget_{options_};
  Automata automata_;
  StateSpace space_{automata_, budget_};
  Timers timers_;
  std::map<State, bool> fails_;
  std::map<State, std::vector<State>> sources_;
};

TEST(Doom, BeginsWhereTheWholeGraphSaysItDoes) {
  int from_the_start = 0;
  int on_the_way = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const Builder build = generated::builder(generated::generate(seed));
    const SearchResult result = search(build, {.strategy = Strategy::bfs});
    if (result.outcome != Outcome::violated || result.states > 400) continue;
    const Timers timers = seed % 2 == 0 ? Timers::at_any_time : Timers::only_at_rest;
    const Doom doom = find_doom(build, result.schedule, timers, {});
    ASSERT_EQ(doom.why_incomplete, "");
    WholeGraph graph(build, timers);
    Schedule prefix = result.schedule;
    prefix.resize(doom.steps);
    EXPECT_TRUE(graph.is_doomed(prefix));
    ++(doom.steps == 0 ? from_the_start : on_the_way);
    if (doom.steps == 0) continue;
    prefix.pop_back();
    EXPECT_FALSE(graph.is_doomed(prefix));
    if (!doom.escape) continue;
    prefix.push_back(*doom.escape);
    EXPECT_FALSE(graph.is_doomed(prefix));
  }
  EXPECT_GT(from_the_start, 5);
  EXPECT_GT(on_the_way, 5);
}

}  // namespace
}  // namespace walsim::sim
