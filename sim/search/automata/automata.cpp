#include "sim/search/automata/automata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/base/errors.hpp"
#include "sim/base/limits.hpp"
#include "sim/search/automata/endless_loop.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kMostWaiting = 64;
constexpr std::size_t kReplaysBeforeSnapshots = 200;
constexpr std::size_t kMostNodes = 4'000'000;

// A history is examined for an endless loop when it outgrows this, and whenever it has doubled.
constexpr std::uint32_t kSuspectDepth = 10'000;
constexpr std::size_t kStepsBetweenChecks = 256;

// Finds the answers to choose() that lead to a part of `tree` that is missing.
bool find_gap(const Decision* tree, CellValues values, std::vector<Code>& choices) {
  if (tree == nullptr) return true;
  if (tree->cell != Input::kChoice) {
    const Code value = values(tree->cell);
    return value >= tree->by_value.size() || find_gap(tree->by_value[value], values, choices);
  }
  for (Code choice = 0; choice < tree->by_value.size(); ++choice) {
    choices.push_back(choice);
    if (find_gap(tree->by_value[choice], values, choices)) return true;
    choices.pop_back();
  }
  return false;
}

}  // namespace

Automata::Automata(const Builder& build) : plain_memory_(system_, build) {
  nodes_.resize(system_.processes().size());
  by_key_.resize(nodes_.size());
  depths_.resize(nodes_.size());
  replays_.resize(nodes_.size());
  snapshots_.resize(nodes_.size());
  goals_reached_.resize(system_.goals().size());
  for (const ProcessId id : system_.processes()) {
    check_limits();
    auto run = plain_memory_.watch([&] { return std::make_unique<SoloRun>(system_, id); });
    for (const GoalId goal : run->latest().goals) goals_reached_[index(goal)] = true;
    if (!first_failure_) first_failure_ = run->latest().violation;
    find_or_add_node(id, run->latest(), nullptr);
    refuse_plain_change(id, kRoot);
    leave_waiting({id, kRoot, std::move(run)});
  }
}

std::vector<std::string> Automata::goals_missed() const {
  std::vector<std::string> missed;
  for (std::size_t goal = 0; goal < goals_reached_.size(); ++goal) {
    if (!goals_reached_[goal]) missed.push_back(system_.goals()[goal]);
  }
  return missed;
}

void Automata::learn(ProcessId id, NodeId node, Question question, CellValues values) {
  std::vector<Code> choices;
  while (find_gap(this->node(id, node).tree(question), values, choices)) {
    learn_edge(id, node, question, values, choices);
    choices.clear();
  }
}

const Edge& Automata::edge_for(ProcessId id, NodeId node, Question question, CellValues values,
                               std::span<const Code> choices) {
  const Decision* tree = this->node(id, node).tree(question);
  for (std::size_t asked = 0; tree != nullptr && tree->leaf == nullptr;) {
    if (tree->cell != Input::kChoice) {
      const Code value = values(tree->cell);
      tree = value < tree->by_value.size() ? tree->by_value[value] : nullptr;
    } else {
      const Code choice = asked < choices.size() ? choices[asked++] : 0;
      tree = tree->by_value[choice < tree->by_value.size() ? choice : 0];
    }
  }
  if (tree != nullptr) return *tree->leaf;
  learn_edge(id, node, question, values, choices);
  return edges_.back();
}

void Automata::learn_edge(ProcessId id, NodeId from, Question question, CellValues values,
                          std::span<const Code> choices) {
  check_limits();
  if (Snapshots* snapshots = snapshots_of(id)) {
    std::optional<Behaviour> seen = snapshots->answer_at(from, question, values, choices);
    refuse_plain_change(id, from);
    if (seen) {
      const Edge& edge = add_edge({std::move(*seen), id, from, from, question});
      if (node(id, edge.to).origin == &edge) snapshots->keep_for(edge.to);
      return;
    }
  }
  auto run = resume_at(id, from);
  Behaviour seen = plain_memory_.watch([&] { return run->answer(question, values, choices); });
  refuse_plain_change(id, from);
  const Edge& edge = add_edge({std::move(seen), id, from, from, question});
  // Far from the start, a run with the same key stands in for the node's own history, or a long
  // process would be run again for each of its merges.
  const Node& reached = node(id, edge.to);
  if (!edge.moves() || reached.origin == &edge || reached.depth > kSuspectDepth) {
    leave_waiting({id, edge.to, std::move(run)});
  }
}

Snapshots* Automata::snapshots_of(ProcessId id) {
  std::unique_ptr<Snapshots>& snapshots = snapshots_[index(id)];
  if (!snapshots && replays_[index(id)] >= kReplaysBeforeSnapshots &&
      Snapshots::are_possible(plain_memory_)) {
    snapshots = std::make_unique<Snapshots>(system_, id, plain_memory_, nodes_[index(id)]);
  }
  return snapshots.get();
}

const Edge& Automata::add_edge(Edge learned) {
  Edge& edge = edges_.emplace_back(std::move(learned));
  for (const GoalId goal : edge.goals) goals_reached_[index(goal)] = true;
  if (edge.moves()) edge.to = find_or_add_node(edge.process, edge, &edge);
  add_to_tree(edge);
  nodes_[index(edge.process)][edge.from].edges.push_back(&edge);
  return edge;
}

NodeId Automata::find_or_add_node(ProcessId id, const Behaviour& seen, const Edge* origin) {
  std::vector<Node>& nodes = nodes_[index(id)];
  const auto known = by_key_[index(id)].find(seen.next_key);
  if (known != by_key_[index(id)].end()) return known->second;
  const std::uint32_t depth = origin == nullptr ? 0 : nodes[origin->from].depth + 1;
  const bool has_doubled = depth > depths_[index(id)] && depth % kSuspectDepth == 1 &&
                           std::has_single_bit(depth / kSuspectDepth);
  if (has_doubled || nodes.size() == kMostNodes) refuse_endless_loop(*origin);
  if (nodes.size() == kMostNodes) {
    throw OutOfBudget(fmt::format(
        "{} has reached the engine's limit of {} states for one process, at {}. Either it has too "
        "much work, or a counter grows without limit",
        system_.name(id), kMostNodes, describe_step(run_to(id, origin->from)->process())));
  }
  by_key_[index(id)].emplace(seen.next_key, nodes.size());
  depths_[index(id)] = std::max(depths_[index(id)], depth);
  nodes.push_back({.idle = seen.next_is_idle,
                   .has_check = seen.next_has_check,
                   .depth = depth,
                   .origin = origin,
                   .key = seen.next_key});
  return static_cast<NodeId>(nodes.size() - 1);
}

void Automata::refuse_endless_loop(const Edge& latest) {
  Path path = history(latest.process, latest.from);
  path.push_back(&latest);
  for (const bool by_values : {true, false}) {
    const auto run = run_to(latest.process, latest.from);
    run->retraces(latest);
    if (!loops_endlessly(*run, path, by_values)) continue;
    throw ModelError(fmt::format(
        "the histories of {} never merge: after {} steps on the same values it is still in a new "
        "state, at {}. Every unbounded loop needs a sim::at() at its head, and no counter may grow "
        "without limit",
        system_.name(latest.process), kStepsOfEndlessLoop, describe_step(run->process())));
  }
}

void Automata::add_to_tree(const Edge& edge) {
  const auto conflict = [&] {
    not_deterministic(edge.process, describe_step(run_to(edge.process, edge.from)->process()));
  };
  Node& from = nodes_[index(edge.process)][edge.from];
  Decision** place = edge.question == Question::step ? &from.step : &from.check;
  for (const Input& input : edge.inputs) {
    if (*place == nullptr) {
      *place = &decisions_.emplace_back(
          Decision{nullptr, input.cell, std::vector<Decision*>(input.alternatives)});
    }
    std::vector<Decision*>& by_value = (*place)->by_value;
    if ((*place)->leaf != nullptr || (*place)->cell != input.cell) conflict();
    if (input.is_choice() && by_value.size() != input.alternatives) conflict();
    if (input.value >= by_value.size()) by_value.resize(input.value + 1);
    place = &by_value[input.value];
  }
  if (*place != nullptr) conflict();
  *place = &decisions_.emplace_back(Decision{&edge, Input::kChoice, {}});
}

Path Automata::history(ProcessId id, NodeId node) const {
  Path path;
  for (const Edge* edge = this->node(id, node).origin; edge != nullptr;
       edge = this->node(id, edge->from).origin) {
    path.push_back(edge);
  }
  std::reverse(path.begin(), path.end());
  return path;
}

std::unique_ptr<SoloRun> Automata::run_to(ProcessId id, NodeId node) {
  auto run = std::make_unique<SoloRun>(system_, id);
  std::size_t steps = 0;
  for (const Edge* edge : history(id, node)) {
    if (++steps % kStepsBetweenChecks == 0) check_limits();
    if (!run->retraces(*edge)) not_deterministic(id, describe_step(run->process()));
  }
  if (run->process().key() != this->node(id, node).key) {
    not_deterministic(id, describe_step(run->process()));
  }
  return run;
}

std::unique_ptr<SoloRun> Automata::resume_at(ProcessId id, NodeId node) {
  const auto found = std::find_if(waiting_.rbegin(), waiting_.rend(), [&](const Waiting& each) {
    return each.id == id && each.node == node;
  });
  if (found == waiting_.rend()) {
    ++replays_[index(id)];
    return run_to(id, node);
  }
  auto run = std::move(found->run);
  waiting_.erase(std::next(found).base());
  return run;
}

void Automata::leave_waiting(Waiting waiting) {
  if (waiting_.size() == kMostWaiting) waiting_.pop_front();
  waiting_.push_back(std::move(waiting));
}

bool Automata::is_blocked_by(ProcessId id, NodeId node, Input input) {
  const auto run = run_to(id, node);
  if (!run->is_blocked_by(input)) return false;
  nodes_[index(id)][node].edges.push_back(
      &blockages_.emplace_back(Edge{run->latest(), id, node, node}));
  return true;
}

void Automata::refuse_plain_change(ProcessId id, NodeId node) {
  if (plain_memory_.change() == nullptr) return;
  SoloRun run(system_, id);
  for (const Edge* edge : history(id, node)) run.retraces(*edge);
  throw ModelError(fmt::format(
      "{} is not deterministic: near [{}], it or a monitor changes {}. They may keep state only in "
      "cells and on the process's stack",
      system_.name(id), describe_step(run.process()), plain_memory_.change()));
}

void Automata::not_deterministic(ProcessId id, const std::string& where) const {
  throw ModelError(fmt::format(
      "{} is not deterministic: run again on the same values, it behaved differently by {}. A "
      "process may keep state only in cells and on its own stack",
      system_.name(id), where));
}

std::set<Code> Automata::values_written(const CellBase& cell) const {
  std::set<Code> values;
  for (const Edge& edge : edges_) {
    for (const Write write : edge.writes) {
      if (write.cell == cell.id()) values.insert(write.value);
    }
  }
  return values;
}

std::string Automata::text_of(std::uint32_t cell, Code value) const {
  decode(cell, value);
  return system_.cells()[cell]->text();
}

Hash Automata::hash_of(std::uint32_t cell, Code value) const {
  decode(cell, value);
  return system_.cells()[cell]->hash();
}

}  // namespace walsim::sim
