// A trace's causal order for Graphviz: an arrow wherever one step must come before another.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/export/formats.hpp"
#include "cli/export/story.hpp"
#include "cli/picture/values.hpp"
#include "sim/base/limits.hpp"
#include "sim/trace/causality.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kLabelWidth = 56;
constexpr std::size_t kLongestLabelLine = 2000;  // Graphviz refuses very long strings

// The cell that makes `later` wait for `earlier`.
std::string cell_between(const sim::TraceStep& earlier, const sim::TraceStep& later) {
  const auto is_access = [](const sim::Effect& effect) {
    return effect.kind == sim::Effect::Kind::read || effect.kind == sim::Effect::Kind::write;
  };
  for (const sim::Effect& a : earlier.effects) {
    for (const sim::Effect& b : later.effects) {
      const bool conflict = is_access(a) && is_access(b) && (changes_cell(a) || changes_cell(b));
      if (conflict && a.name == b.name) return a.name;
    }
  }
  return "restart";
}

class CausalGraph {
 public:
  explicit CausalGraph(const sim::Trace& trace)
      : trace_(trace), story_(trace), stands_alone_(trace.steps.size()) {
    find_arrows();
    for (const sim::Highlight& highlight : story_.summary) decisive_.insert(highlight.step);
    for (std::size_t i = 0; i < trace.steps.size(); ++i) {
      if (decisive_.contains(i) || !notes_of(trace.steps[i]).empty()) stands_alone_[i] = true;
    }
    if (!trace.steps.empty()) stands_alone_.back() = true;
    if (loops()) stands_alone_[trace.failure->loop_start] = true;
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format(
        "digraph trace {{\n  graph [label={}, labelloc=t, fontname=Helvetica, newrank=true, "
        "ranksep=0.25];\n  node [shape=box, fontname=Helvetica, fontsize=10];\n"
        "  edge [fontname=Helvetica, fontsize=9];\n",
        dot_label({trace_title(trace_)}));
    for (std::size_t lane = 0; lane < story_.lanes.size(); ++lane) text += cluster(lane);
    for (const auto& [from, to] : arrows_) {
      text += fmt::format("  s{} -> s{} [color=blue, fontcolor=blue, label={}];\n", from + 1,
                          to + 1, dot_label({cell_between(trace_.steps[from], trace_.steps[to])}));
    }
    return text + (trace_.failure ? failure_node() : "") + "}\n";
  }

 private:
  [[nodiscard]] bool loops() const {
    return trace_.failure && trace_.failure->moment == sim::Failure::Moment::loop;
  }

  // Those between processes that no others imply, by vector clocks.
  void find_arrows() {
    const auto causes = sim::direct_causes(trace_);
    std::vector<std::vector<std::size_t>> clocks;  // by step and lane: the last known step, from 1
    for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
      sim::check_limits();
      std::vector<std::size_t> clock(story_.lanes.size());
      const std::size_t own = story_.lane_of(trace_.steps[i].process);
      for (auto cause = causes[i].rbegin(); cause != causes[i].rend(); ++cause) {
        const std::size_t lane = story_.lane_of(trace_.steps[*cause].process);
        if (clock[lane] > *cause) continue;
        std::ranges::transform(clock, clocks[*cause], clock.begin(), std::ranges::max);
        if (lane == own) continue;
        arrows_.emplace_back(*cause, i);
        stands_alone_[*cause] = stands_alone_[i] = true;
      }
      clock[own] = i + 1;
      clocks.push_back(std::move(clock));
    }
  }

  // Steps in a row that have no note and no arrow share a node.
  [[nodiscard]] std::string cluster(std::size_t lane) const {
    std::vector<std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
      if (trace_.steps[i].process != story_.lanes[lane]) continue;
      if (groups.empty() || stands_alone_[i] || stands_alone_[groups.back()[0]]) {
        groups.emplace_back();
      }
      groups.back().push_back(i);
    }
    std::string text = fmt::format("  subgraph cluster_{} {{\n    label={}; color=gray;\n", lane,
                                   dot_label({story_.lanes[lane]}));
    for (std::size_t g = 0; g < groups.size(); ++g) {
      sim::check_limits();
      text += node(groups[g]);
      if (g == 0) continue;
      text += fmt::format("    s{} -> s{} [weight=20];\n", groups[g - 1][0] + 1, groups[g][0] + 1);
    }
    return text + "  }\n";
  }

  [[nodiscard]] std::string node(const std::vector<std::size_t>& steps) const {
    const std::size_t first = steps[0];
    if (steps.size() > 1) {
      return fmt::format(
          "    s{0} [shape=plain, fontcolor=gray40, label=\"{1} steps, {0} to {2}\"];\n", first + 1,
          steps.size(), steps.back() + 1);
    }
    const sim::TraceStep& step = trace_.steps[first];
    std::vector<std::string> lines = notes_of(step);
    lines.insert(lines.begin(), fmt::format("{}: {}", first + 1, sim::action(step)));
    if (!step.stack.empty()) lines.push_back("in " + step.stack.back());
    return fmt::format("    s{} [label={}{}];\n", first + 1, dot_label(lines),
                       decisive_.contains(first) ? ", style=filled, fillcolor=lightyellow" : "");
  }

  [[nodiscard]] std::string failure_node() const {
    std::string text = fmt::format("  failure [color=red, fontcolor=red, label={}];\n",
                                   dot_label({sim::full_message(*trace_.failure)}));
    if (!trace_.steps.empty()) {
      text += fmt::format("  s{} -> failure [color=red];\n", trace_.steps.size());
    }
    if (!loops()) return text;
    return text +
           fmt::format(
               "  s{} -> s{} [color=red, style=dashed, constraint=false, label=\"for ever\"];\n",
               trace_.steps.size(), trace_.failure->loop_start + 1);
  }

  const sim::Trace& trace_;
  Story story_;
  std::vector<bool> stands_alone_;
  std::set<std::size_t> decisive_;
  std::vector<std::pair<std::size_t, std::size_t>> arrows_;
};

}  // namespace

std::string dot_label(const std::vector<std::string>& lines) {
  std::string label = "\"";
  for (const std::string& line : lines) {
    std::size_t column = 0;
    for (const char c : line) {
      const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
      if (++column > kLongestLabelLine && !continues_character) break;
      if (c == ' ' && column > kLabelWidth) {
        label += "\\l";
        column = 0;
      } else if (c == '&') {
        label += "&amp;";  // Graphviz reads entities in any label
      } else {
        if (c == '"' || c == '\\') label += '\\';
        label += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
      }
    }
    label += "\\l";
  }
  return label + "\"";
}

std::string dot_export(const sim::Trace& trace) { return CausalGraph(trace).text(); }

}  // namespace walsim::cli
