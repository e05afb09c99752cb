// The commands that show the run, or save it.
#include <fmt/core.h>

#include <algorithm>

#include "cli/explore/session_text.hpp"
#include "cli/explore/verb.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/output_files.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/picture/picture_text.hpp"
#include "cli/picture/scene.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

// Of all cells if `wanted` is empty.
Table cell_rows(const Session& session, const std::string& wanted) {
  Table rows;
  for (const auto& [name, value] : session.run().values({})) {
    if (wanted.empty() || is_itself_or_element_of(name, wanted)) rows.push_back({name, value});
  }
  return rows;
}

void show_state(Explorer& explorer, Phrase& phrase) {
  phrase.finish();
  const sim::Trace trace = explorer.session.trace();
  Scene scene(trace);
  for (const sim::TraceStep& step : trace.steps) scene.apply(step);
  const std::vector<ServerPicture> servers = scene.pictures();
  if (servers.empty()) print(format_table(cell_rows(explorer.session, ""), 2));
  for (const ServerPicture& server : servers) print(picture_text(server));
}

void show_values(Explorer& explorer, Phrase& phrase) {
  const Session& session = explorer.session;
  const auto process = phrase.process(1);
  const std::string wanted = phrase.empty() ? "" : phrase.value_name();
  Table rows = process ? Table{} : cell_rows(session, wanted);
  for (const sim::ProcessId id : session.run().processes()) {
    if (process && id != process) continue;
    for (const auto& [name, value] : session.run().values(id)) {
      if (name == wanted)
        rows.push_back({fmt::format("{}'s {}", session.run().name(id), name), value});
    }
  }
  if (rows.empty())
    throw sim::InputError(
        fmt::format("there is no such {} at present", wanted.empty() ? "cell" : wanted));
  print(format_table(rows, 2));
}

void show_stacks(Explorer& explorer, Phrase& phrase) {
  const Session& session = explorer.session;
  const auto process = phrase.process();
  phrase.finish();
  for (const sim::ProcessId id : session.run().processes()) {
    if (process && id != process) continue;
    const std::string prospect = prospect_text(session, id);
    print(wrap(styled(Style::bold, session.run().name(id)) + ": ",
               prospect.empty() ? "finished" : prospect));
    if (prospect.empty()) continue;
    const auto stack = session.stack(id);
    for (std::size_t depth = 0; depth < stack.size(); ++depth) {
      print(fmt::format("  #{}  {}\n", depth, stack[stack.size() - 1 - depth]));
    }
  }
}

void show_processes(Explorer& explorer, Phrase& phrase) {
  phrase.finish();
  print(processes_table(explorer.session));
}

void show_events(Explorer& explorer, Phrase& phrase) {
  const std::size_t most = phrase.number().value_or(SIZE_MAX);
  phrase.finish();
  const std::string text = events_text(explorer.session, 0, most);
  print(text.empty() ? "The model has had nothing to say.\n" : text);
}

void show_summary(Explorer& explorer, Phrase& phrase) {
  phrase.finish();
  print(failure_text(failing_trace(explorer.session)));
}

void save_run(Explorer& explorer, Phrase& phrase) {
  const bool force = phrase.flag("--force");
  std::string path = phrase.rest();
  const sim::Trace trace = explorer.session.trace();
  const std::string text = sim::write_trace(trace);
  if (path.empty()) {
    path = OutputFiles({}).save(trace.scenario, ".trace.json", text);
  } else if (!write_file(path, text, force)) {
    throw sim::InputError(fmt::format("{} exists; add --force to replace it", path));
  }
  print(fmt::format("Saved {} in {}\n", counted(trace.steps.size(), "step"), shell_quoted(path)));
  const Session& session = explorer.session;
  if (session.is_on_route() && session.route()->failure && !session.has_failed()) {
    print("That is the run so far. To save the whole trace, `continue` first.\n");
  }
}

const sim::Register<Verb> looking_verbs{
    {"state", {}, "", "Draw the positions, the ring, the files and the descriptors", show_state},
    {"print",
     {"p"},
     "[[PROCESS] CELL]",
     "Show a cell or a variable. Alone, every cell",
     show_values},
    {"where", {"bt", "w"}, "[PROCESS]", "Show the calls in progress, innermost first", show_stacks},
    {"info", {"i"}, "", "List who can run, and why the others cannot", show_processes},
    {"log", {}, "[N]", "List the events so far, or the last N", show_events},
    {"summary", {}, "", "Show the events that explain the trace's failure", show_summary},
    {"save", {}, "[FILE] [--force]", "Save the run so far as a trace", save_run},
};

}  // namespace
}  // namespace walsim::cli
