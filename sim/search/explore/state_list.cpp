#include "sim/search/explore/state_list.hpp"

#include <map>

#include "sim/search/explicit/traversal.hpp"

namespace walsim::sim {
namespace {

class StateLister {
 public:
  StateLister(const Builder& build, const SearchOptions& options)
      : budget_(options), automata_(build), space_(automata_, budget_, options.max_preemptions) {}

  StateList run(std::size_t most_states) {
    list_.states.emplace_back();
    for (Traversal walk(space_, budget_, space_.initial()); walk.next();) {
      if (places_.size() > most_states) {
        throw OutOfBudget("there are more than " + std::to_string(most_states) + " states");
      }
      budget_.check();
      visit(walk, places_[walk.here()]);
    }
    return std::move(list_);
  }

 private:
  void visit(Traversal& walk, std::size_t from) {
    list_.states[from].changes = changes_in(walk.state());
    if (const auto fault = space_.failure_at_rest(walk.state(), walk.successors())) {
      list_.states[from].violated = fault->property;
      return;
    }
    for (std::size_t i = 0; i < walk.successors().steps.size(); ++i) {
      const Edge& step = *walk.successors().steps[i];
      const std::size_t to =
          step.violation ? failure(step.violation->property) : place_of(walk.reach(i));
      list_.transitions.push_back({from, to, text_of(step), step.how == Readiness::timeout});
    }
  }

  std::size_t place_of(Traversal::Number state) {
    if (state == places_.size()) {
      places_.push_back(list_.states.size());
      list_.states.emplace_back();
    }
    return places_[state];
  }

  [[nodiscard]] std::vector<std::string> changes_in(StateView state) const {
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
  std::vector<std::size_t> places_{0};  // in the list, by the traversal's number
  std::map<std::string, std::size_t> failures_;
  std::map<std::pair<ProcessId, NodeId>, std::string> actions_;
};

}  // namespace

StateList list_states(const Builder& build, const SearchOptions& options, std::size_t most_states) {
  return StateLister(build, options).run(most_states);
}

}  // namespace walsim::sim
