// What is known of a process's behaviour: nodes, and the edges between them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/process/cell.hpp"
#include "sim/process/process.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

// Numbers the nodes of one process. Its body starts at kRoot.
using NodeId = std::uint32_t;
inline constexpr NodeId kRoot = 0;

// What is asked of a process at a node.
enum class Question : std::uint8_t { step, check_at_rest };

// A cell's value as a step found it, or the answer to a choose().
struct Input {
  static constexpr std::uint32_t kChoice = UINT32_MAX;

  std::uint32_t cell = kChoice;
  Code value = 0;
  std::uint32_t alternatives = 0;  // of a choice

  [[nodiscard]] bool is_choice() const { return cell == kChoice; }
  bool operator==(const Input&) const = default;
};

// The code that a step leaves in a cell. The search by sets also uses it for any slot of a State.
struct Write {
  std::uint32_t cell = 0;
  Code value = 0;
  bool operator==(const Write&) const = default;
};

// All that can be observed of one step, or of one attempt to take it.
struct Behaviour {
  Readiness how = Readiness::finished;
  std::vector<Write> writes;
  std::vector<ProcessId> restarts;
  std::optional<Violation> violation;
  std::vector<Input> inputs;  // in the order in which they were first needed
  std::vector<GoalId> goals;
  Hash next_key = 0;
  bool next_is_idle = false;
  bool next_has_check = false;

  [[nodiscard]] bool moves() const { return how == Readiness::ready || how == Readiness::timeout; }
  bool operator==(const Behaviour&) const = default;
};

// A behaviour in its place in an automaton. If it does not move, `to` is `from`.
struct Edge : Behaviour {
  ProcessId process{};
  NodeId from = kRoot;
  NodeId to = kRoot;
  Question question = Question::step;

  [[nodiscard]] Move move() const {
    Move result{process};
    for (const Input& input : inputs) {
      if (input.is_choice()) result.choices.push_back(input.value);
    }
    while (!result.choices.empty() && result.choices.back() == 0) result.choices.pop_back();
    return result;
  }
};

// The edges belong to an Automata, and last as long as that.
using Path = std::vector<const Edge*>;

// A decision tree over a step's inputs. A null subtree has not been learned yet.
struct Decision {
  const Edge* leaf = nullptr;
  std::uint32_t cell = Input::kChoice;
  std::vector<Decision*> by_value;
};

// Visits the edges that `tree` allows when each cell holds `value_of(cell)`. False if some of them
// have not been learned.
template <class ValueOf, class Visit>
bool follow(const Decision* tree, const ValueOf& value_of, const Visit& visit) {
  while (tree != nullptr && tree->cell != Input::kChoice) {
    const Code value = value_of(tree->cell);
    tree = value < tree->by_value.size() ? tree->by_value[value] : nullptr;
  }
  if (tree == nullptr) return false;
  if (tree->leaf != nullptr) {
    visit(*tree->leaf);
    return true;
  }
  for (const Decision* alternative : tree->by_value) {
    if (!follow(alternative, value_of, visit)) return false;
  }
  return true;
}

// All the histories of a process that have the same key.
struct Node {
  Decision* step = nullptr;
  Decision* check = nullptr;
  bool idle = false;
  bool has_check = false;
  std::uint32_t depth = 0;
  const Edge* origin = nullptr;  // the last edge of the history that stands for all the others
  Hash key = 0;
  Path edges{};

  [[nodiscard]] const Decision* tree(Question question) const {
    return question == Question::step ? step : check;
  }
};

}  // namespace walsim::sim
