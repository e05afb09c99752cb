#include "sim/search/liveness/recurrence.hpp"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <map>
#include <set>

#include "sim/base/limits.hpp"

namespace walsim::sim {
namespace {

// A small graph, for asking which of its arcs lie on cycles.
class Cycles {
 public:
  void add(std::size_t from, std::size_t to) { boost::add_edge(from, to, graph_); }

  bool pass_through(std::size_t from, std::size_t to) {
    if (components_.empty()) {
      check_limits();
      components_.resize(boost::num_vertices(graph_));
      boost::strong_components(
          graph_, boost::make_iterator_property_map(components_.begin(),
                                                    boost::get(boost::vertex_index, graph_)));
    }
    return components_[from] == components_[to];
  }

 private:
  boost::adjacency_list<> graph_;
  std::vector<std::size_t> components_;
};

std::optional<Code> value_read(const Edge& edge, std::uint32_t cell) {
  const auto input = std::ranges::find(edge.inputs, cell, &Input::cell);
  return input != edge.inputs.end() ? std::optional(input->value) : std::nullopt;
}

std::optional<Code> value_written(const Edge& edge, std::uint32_t cell) {
  const auto write = std::ranges::find(edge.writes, cell, &Write::cell);
  return write != edge.writes.end() ? std::optional(write->value) : std::nullopt;
}

std::set<ProcessId> restarted_by(const Path& steps) {
  std::set<ProcessId> victims;
  for (const Edge* step : steps) victims.insert(step->restarts.begin(), step->restarts.end());
  return victims;
}

// A loop brings each process back to its node, be it by a restart.
void keep_cycles_of_nodes(Path& steps) {
  const std::set<ProcessId> victims = restarted_by(steps);
  std::map<ProcessId, Cycles> cycles;
  for (const Edge* step : steps) cycles[step->process].add(step->from, step->to);
  std::erase_if(steps, [&](const Edge* step) {
    return !victims.contains(step->process) &&
           !cycles[step->process].pass_through(step->from, step->to);
  });
}

// It brings each cell back to its value too. A write without a read leads there from any.
void keep_cycles_of_values(Path& steps) {
  constexpr std::size_t kAny = 0;
  const auto vertex = [](std::optional<Code> value) {
    return value ? std::size_t{*value} + 1 : kAny;
  };
  std::map<std::uint32_t, Cycles> cycles;
  for (const Edge* step : steps) {
    for (const Write write : step->writes) {
      cycles[write.cell].add(vertex(value_read(*step, write.cell)), vertex(write.value));
      cycles[write.cell].add(vertex(write.value), kAny);
    }
  }
  std::erase_if(steps, [&](const Edge* step) {
    return std::ranges::any_of(step->writes, [&](Write write) {
      return !cycles[write.cell].pass_through(vertex(value_read(*step, write.cell)),
                                              vertex(write.value));
    });
  });
}

// If a loop reads a value that none of its steps writes, the cell has that value all the way round.
void keep_cycles_at_constants(Path& steps) {
  const std::set<ProcessId> victims = restarted_by(steps);
  std::set<std::pair<std::uint32_t, Code>> written;
  std::map<ProcessId, Path> by_process;
  for (const Edge* step : steps) {
    for (const Write write : step->writes) written.emplace(write.cell, write.value);
    by_process[step->process].push_back(step);
  }
  std::map<std::tuple<ProcessId, std::uint32_t, Code>, Cycles> cycles;
  const auto recurs_at = [&](const Edge& step, Input input) {
    if (input.is_choice() || written.contains({input.cell, input.value})) return true;
    if (value_written(step, input.cell)) return false;
    const auto [entry, is_new] = cycles.try_emplace({step.process, input.cell, input.value});
    for (const Edge* other :
         is_new ? std::span(by_process[step.process]) : std::span<const Edge*>()) {
      const bool agrees = value_read(*other, input.cell).value_or(input.value) == input.value;
      if (agrees && !value_written(*other, input.cell)) entry->second.add(other->from, other->to);
    }
    return entry->second.pass_through(step.from, step.to);
  };
  std::erase_if(steps, [&](const Edge* step) {
    return !victims.contains(step->process) &&
           !std::ranges::all_of(step->inputs, [&](Input input) { return recurs_at(*step, input); });
  });
}

Path steps_of(const Automata& automata) {
  Path steps;
  for (const Edge& edge : automata.edges()) {
    if (edge.moves()) steps.push_back(&edge);
  }
  return steps;
}

// To put back the value that was read is no write.
bool leaves_nothing_open(const Automata& automata, const Obligation& obligation, const Edge& step) {
  const auto cell = static_cast<std::uint32_t>(obligation.open->id());
  const std::optional<Code> written = value_written(step, cell);
  const std::optional<Code> after = written ? written : value_read(step, cell);
  return after && automata.value_of(*obligation.open, *after).empty();
}

// Where the debtor can get from these nodes with a ticket still open.
std::set<NodeId> nodes_in_debt(const Automata& automata, const Obligation& obligation,
                               std::vector<NodeId> unseen) {
  std::set<NodeId> nodes;
  while (!unseen.empty()) {
    const NodeId node = unseen.back();
    unseen.pop_back();
    if (!nodes.insert(node).second) continue;
    for (const Edge* step : automata.node(obligation.debtor, node).edges) {
      if (step->moves() && !leaves_nothing_open(automata, obligation, *step))
        unseen.push_back(step->to);
    }
  }
  return nodes;
}

// Those of `steps` that a loop made of them may take. No such loop takes any other.
Path recurrent_among(Path steps) {
  for (std::size_t before = SIZE_MAX; steps.size() < before;) {
    before = steps.size();
    keep_cycles_of_nodes(steps);
    keep_cycles_of_values(steps);
    if (steps.size() == before) keep_cycles_at_constants(steps);
  }
  return steps;
}

}  // namespace

bool loops_need_timeouts(const Automata& automata) {
  Path steps = steps_of(automata);
  std::erase_if(steps, [](const Edge* step) { return step->how == Readiness::timeout; });
  return recurrent_among(std::move(steps)).empty();
}

bool settles_by_itself(Automata& automata, const Obligation& obligation) {
  if (!automata.value_of(*obligation.open, 0).empty()) return false;
  Path steps = steps_of(automata);
  std::erase_if(steps,
                [&](const Edge* step) { return leaves_nothing_open(automata, obligation, *step); });
  std::vector<NodeId> opened;
  for (const Edge* step : steps) {
    if (std::ranges::count(step->restarts, obligation.debtor) != 0) return false;
    if (!value_written(*step, static_cast<std::uint32_t>(obligation.open->id()))) continue;
    if (step->process != obligation.debtor) return false;
    opened.push_back(step->to);
  }
  if (opened.empty()) return true;
  const std::set<NodeId> in_debt = nodes_in_debt(automata, obligation, std::move(opened));
  // The process is asked, since fusion may hide the states in which it waits.
  const auto may_stand_still = [&](NodeId node) {
    const auto run = automata.run_to(obligation.debtor, node);
    return run->process().next() == nullptr || static_cast<bool>(run->process().next()->ready);
  };
  if (std::ranges::any_of(in_debt, may_stand_still)) return false;
  std::erase_if(steps, [&](const Edge* step) {
    return step->process == obligation.debtor && !in_debt.contains(step->from);
  });
  return std::ranges::count(recurrent_among(std::move(steps)), obligation.debtor, &Edge::process) ==
         0;
}

}  // namespace walsim::sim
