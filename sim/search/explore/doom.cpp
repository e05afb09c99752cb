// Safety is a set of states that no step leaves and in which nothing is violated: a bottom strongly
// connected component. A depth-first search finds components as it goes, and stops at the first
// such one, long before it has seen the whole graph. Going backwards along the run, each search
// skips what the earlier ones found doomed.
#include "sim/search/explore/doom.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/search/explicit/state_space.hpp"
#include "sim/search/proof/merges.hpp"

namespace walsim::sim {
namespace {

class DoomSearch {
 public:
  DoomSearch(StateSpace& space, Budget& budget, Timers timers, ProcessId favourite)
      : space_(space), budget_(budget), timers_(timers), favourite_(favourite) {}

  [[nodiscard]] std::size_t doomed_states() const { return places_.size() - open_.size(); }

  // False if `start` is doomed. Once it is true, the search is of no further use.
  bool reaches_safety(const State& start) {
    visit(start);
    while (!path_.empty()) {
      budget_.tick();
      Visit& last = path_.back();
      if (last.taken < last.successors.steps.size()) {
        State after = last.state;
        space_.apply(after, last.successors, *last.successors.steps[last.taken++]);
        visit(after);
      } else if (leave()) {
        return true;
      }
    }
    return false;
  }

  // Of the way to safety that was found.
  [[nodiscard]] std::optional<Move> first_move() const {
    if (path_.front().taken == 0) return std::nullopt;
    return path_.front().successors.steps[path_.front().taken - 1]->move();
  }

 private:
  static constexpr std::size_t kDoomed = SIZE_MAX;

  struct Visit {
    State state;
    std::size_t place;  // in open_
    Successors successors{};
    std::size_t taken = 0;
  };

  // The states of open_ from `first` on, as far as they are known to reach each other.
  struct Component {
    std::size_t first;
    bool can_fail = false;
  };

  void visit(const State& state) {
    const auto [known, is_new] = places_.try_emplace(fingerprint(state), open_.size());
    if (is_new) {
      open_.push_back(known->first);
      components_.push_back({known->second});
      expand(path_.emplace_back(Visit{state, known->second}));
    } else if (known->second != kDoomed) {
      join_components_down_to(known->second);
    } else if (!components_.empty()) {
      components_.back().can_fail = true;
    }
  }

  void expand(Visit& visit) {
    Successors& next = visit.successors;
    space_.expand(visit.state, next);
    if (timers_ == Timers::only_at_rest && !next.at_rest) {
      std::erase_if(next.steps, [](const Edge* step) { return step->how == Readiness::timeout; });
    }
    const bool fails_here = space_.failure_at_rest(visit.state, next).has_value();
    const auto failing =
        std::erase_if(next.steps, [&](const Edge* step) { return fails_here || step->violation; });
    components_.back().can_fail = fails_here || failing > 0;
    std::stable_partition(next.steps.begin(), next.steps.end(),
                          [&](const Edge* step) { return step->process == favourite_; });
  }

  void join_components_down_to(std::size_t place) {
    while (components_.back().first > place) {
      const bool can_fail = components_.back().can_fail;
      components_.pop_back();
      components_.back().can_fail |= can_fail;
    }
  }

  // True if this completes a component that is safe.
  bool leave() {
    const Component component = components_.back();
    if (component.first == path_.back().place) {
      if (!component.can_fail) return true;
      for (; open_.size() > component.first; open_.pop_back()) places_[open_.back()] = kDoomed;
      components_.pop_back();
      if (!components_.empty()) components_.back().can_fail = true;
    }
    path_.pop_back();
    return false;
  }

  StateSpace& space_;
  Budget& budget_;
  Timers timers_;
  ProcessId favourite_;  // whose steps are tried first
  std::unordered_map<Hash, std::size_t> places_;
  std::vector<Hash> open_;  // states whose component is not complete yet
  std::vector<Component> components_;
  std::vector<Visit> path_;
};

}  // namespace

Doom find_doom(const Builder& build, const Schedule& schedule, Timers timers,
               const SearchOptions& options) {
  Budget budget(options);
  Automata automata(build);
  StateSpace space(automata, budget);
  std::vector<State> states = {space.initial()};
  for (const Move& move : schedule) {
    states.push_back(states.back());
    space.take(states.back(), move);
  }

  // A way out says most if it is a step of the process that ends up failing.
  DoomSearch search(space, budget, timers,
                    schedule.empty() ? ProcessId{} : schedule.back().process);
  Doom doom{schedule.size(), std::nullopt, ""};
  budget.enter("looking for a way out", [&] { return search.doomed_states(); });
  doom.why_incomplete = why_cut_short([&] {
    while (doom.steps > 0 && !search.reaches_safety(states[doom.steps - 1])) --doom.steps;
    if (doom.steps > 0) doom.escape = search.first_move();
    doom.doubts = audit_merges(automata, budget);
  });
  doom.states = search.doomed_states();
  return doom;
}

}  // namespace walsim::sim
