#include "sim/search/explore/state_list.hpp"

#include <deque>
#include <map>
#include <unordered_map>

#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {
namespace {

class StateLister {
 public:
  StateLister(const Builder& build, const SearchOptions& options)
      : budget_(options), automata_(build), space_(automata_, budget_, options.max_preemptions) {}

  StateList run(std::size_t most_states) {
    number(space_.initial());
    for (std::size_t next = 0; next < states_.size();) {  // which grows
      if (states_.size() > most_states) {
        throw OutOfBudget("there are more than " + std::to_string(most_states) + " states");
      }
      budget_.check();
      const auto& [state, place] = states_[next++];
      expand(state, place);
    }
    for (const auto& [state, place] : states_) {
      budget_.check();
      list_.states[place].changes = changes_in(state);
    }
    return std::move(list_);
  }

 private:
  void expand(const State& state, std::size_t from) {
    Successors successors;
    space_.expand(state, successors);
    if (const auto fault = space_.failure_at_rest(state, successors)) {
      list_.states[from].violated = fault->property;
      return;
    }
    for (const Edge* step : successors.steps) {
      State after = state;
      space_.apply(after, successors, *step);
      const std::size_t to = step->violation ? failure(step->violation->property) : number(after);
      list_.transitions.push_back({from, to, text_of(*step), step->how == Readiness::timeout});
    }
  }

  std::size_t number(const State& state) {
    const auto [found, is_new] = numbers_.try_emplace(fingerprint(state), list_.states.size());
    if (is_new) {
      states_.emplace_back(state, found->second);
      list_.states.emplace_back();
    }
    return found->second;
  }

  [[nodiscard]] std::vector<std::string> changes_in(const State& state) const {
    std::vector<std::string> changes;
    for (std::uint32_t cell = 0; cell < automata_.cell_count(); ++cell) {
      if (state[cell] == 0) continue;
      changes.push_back(automata_.system().cells()[cell]->name() + " = " +
                        automata_.text_of(cell, state[cell]));
    }
    return changes;
  }

  std::size_t failure(const std::string& property) {
    const auto [found, is_new] = failures_.try_emplace(property, list_.states.size());
    if (is_new) list_.states.push_back({{}, property});
    return found->second;
  }

  std::string text_of(const Edge& step) {
    std::string& action = actions_[{step.process, step.from}];
    if (action.empty()) {
      action = automata_.system().name(step.process) + ": " +
               describe_step(automata_.run_to(step.process, step.from)->process());
    }
    std::string text = action;
    for (const Input& input : step.inputs) {
      if (input.is_choice()) text += ", choosing " + std::to_string(input.value);
    }
    return text;
  }

  Budget budget_;
  Automata automata_;
  StateSpace space_;
  StateList list_;
  std::deque<std::pair<State, std::size_t>> states_;  // with their places in the list
  std::unordered_map<Hash, std::size_t> numbers_;
  std::map<std::string, std::size_t> failures_;
  std::map<std::pair<ProcessId, NodeId>, std::string> actions_;
};

}  // namespace

StateList list_states(const Builder& build, const SearchOptions& options, std::size_t most_states) {
  return StateLister(build, options).run(most_states);
}

}  // namespace walsim::sim
