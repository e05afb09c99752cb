#include "cli/export/state_graph.hpp"

#include <fmt/core.h>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>
#include <sstream>

#include "cli/export/formats.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "sim/base/limits.hpp"
#include "sim/process/fs/spare_files.hpp"
#include "sim/search/explore/state_list.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kMostGraphStates = 100'000;
constexpr std::size_t kMostChangesShown = 12;

std::string state_attributes(const sim::StateList::Entry& state, bool is_start) {
  std::vector<std::string> lines = state.changes;
  if (lines.size() > kMostChangesShown) {
    lines.resize(kMostChangesShown);
    lines.push_back(fmt::format("and {} more", state.changes.size() - kMostChangesShown));
  }
  if (is_start) lines.insert(lines.begin(), "start");
  if (!state.violated.empty()) lines.insert(lines.begin(), state.violated + " is violated");
  return fmt::format("[label={}{}{}]", dot_label(lines), is_start ? ", penwidth=3" : "",
                     state.violated.empty() ? "" : ", color=red, fontcolor=red");
}

std::string state_graph_text(const sim::StateList& list, const std::string& title) {
  using Transition = sim::StateList::Transition;
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property,
                        const Transition*>
      graph(list.states.size());
  for (const Transition& each : list.transitions) boost::add_edge(each.from, each.to, &each, graph);
  std::ostringstream text;
  boost::write_graphviz(
      text, graph,
      [&](std::ostream& out, std::size_t state) {
        sim::check_limits();
        out << state_attributes(list.states[state], state == 0);
      },
      [&](std::ostream& out, const auto& edge) {
        sim::check_limits();
        const Transition* step = graph[edge];
        out << "[label=" << dot_label({step->text}) << (step->timeout ? ", style=dashed]" : "]");
      },
      [&](std::ostream& out) {
        out << "graph [label=" << dot_label({title}) << ", labelloc=t, fontname=Helvetica];\n"
            << "node [shape=box, fontname=Helvetica, fontsize=10];\n"
            << "edge [fontname=Helvetica, fontsize=9];\n";
      });
  return text.str();
}

}  // namespace

StateGraphs::StateGraphs(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.value(kGraph);
  if (!path) return;
  if (path->empty()) throw sim::InputError("--graph needs the name of a file");
  if (path == arguments.value(kOut)) throw sim::InputError("--graph and --out name the same file");
  files_.emplace(arguments, path);
}

void StateGraphs::add_to(Report& report, const Variant& variant,
                         const sim::SearchOptions& options) {
  if (!files_) return;
  std::optional<std::string> path;
  const std::string why = sim::why_cut_short([&] {
    sim::StateList list;
    sim::with_enough_files(variant.scenario.experiment.builder(), [&](const sim::Builder& roomy) {
      list = sim::list_states(roomy, options, kMostGraphStates);
    });
    path = files_->save(variant.file_name(), ".dot", state_graph_text(list, variant.title()));
    report.closing += fmt::format("  Every state: {}\n", shell_quoted(*path));
  });
  if (!why.empty()) {
    warn(fmt::format("--graph: no graph of {}, because {}", variant.title(), why));
    code_ = ExitCode::incomplete;
  }
  report.more_json.emplace_back("graph", sim::to_json(path));
}

}  // namespace walsim::cli
