#include "sim/search/automata/blame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"

namespace walsim::sim {
namespace {

std::string describe(const Automata& automata, const Behaviour& seen) {
  const auto cells = automata.system().cells();
  std::vector<std::string> parts;
  for (const Input& input : seen.inputs) {
    parts.push_back(input.is_choice() ? fmt::format("chooses {}", input.value)
                                      : fmt::format("reads {} = {}", cells[input.cell]->name(),
                                                    automata.text_of(input.cell, input.value)));
  }
  if (seen.how != Readiness::ready) parts.emplace_back(seen.moves() ? "times out" : "stays");
  for (const Write& write : seen.writes) {
    parts.push_back(fmt::format("writes {} = {}", cells[write.cell]->name(),
                                automata.text_of(write.cell, write.value)));
  }
  if (seen.violation) parts.push_back("violates " + seen.violation->property);
  return parts.empty() ? "touches no cell" : join(parts, ", ");
}

// Whether the process, brought to the start of `path` on that node's own history, follows it.
bool follows(Automata& automata, std::span<const Edge* const> path) {
  const auto run = automata.run_to(path[0]->process, path[0]->from);
  return std::all_of(path.begin(), path.end(), [&](const Edge* e) { return run->repeats(*e); });
}

}  // namespace

void blame(Automata& automata, std::span<const Edge* const> path) {
  std::size_t first = 0;
  for (std::size_t followed = path.size(); first + 1 < followed;) {
    const std::size_t middle = std::midpoint(first, followed);
    (follows(automata, path.subspan(middle)) ? followed : first) = middle;
  }
  path = path.subspan(first);
  const ProcessId id = path[0]->process;
  const auto run = automata.run_to(id, path[0]->from);
  const std::string before = describe_step(run->process());
  const std::string merged = describe_step(automata.run_to(id, path[0]->to)->process());
  for (const Edge* edge : path.first(path.size() - 1)) run->retraces(*edge);
  const std::string parted = describe_step(run->process());
  run->repeats(*path.back());
  const std::string one = describe(automata, run->latest());
  const std::string other = describe(automata, *path.back());
  const std::string& name = automata.system().name(id);
  if (path.size() == 1) {
    throw ModelError(fmt::format("{} is not deterministic: at {}, it once {} and once {}", name,
                                 parted, other, one));
  }
  throw ModelError(fmt::format(
      "{} hides a live variable from its key. Two histories merge between [{}] and [{}], but {} "
      "step(s) later, at [{}], {}. Look between the first two for a sim::at() that leaves out a "
      "live value, or a value that leaves a function or scope other than as its result",
      name, before, merged, path.size() - 1, parted,
      one == other ? fmt::format("both {} and go on to different states", one)
                   : fmt::format("one {} and the other {}", one, other)));
}

void blame_if_parting(Automata& automata, const Path& path) {
  const auto run = automata.run_to(path[0]->process, kRoot);
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (!run->repeats(*path[i])) blame(automata, std::span(path).first(i + 1));
  }
}

}  // namespace walsim::sim
