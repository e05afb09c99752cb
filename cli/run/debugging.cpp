#include "cli/run/debugging.hpp"

#include <fmt/core.h>

#include <thread>

#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/sweep.hpp"
#include "sim/trace/replay.hpp"

namespace walsim::cli {
namespace {

constexpr std::chrono::milliseconds kPauseBetweenChecks{50};

std::string gdb_command(const sim::Held& process) {
  return fmt::format("gdb -iex 'set sysroot /' -p {} {}", process.pid,
                     shell_quoted(process.program));
}

void print_held(const std::vector<sim::Held>& all, std::size_t step, const sim::TraceStep& next,
                bool as_json) {
  if (as_json) {
    std::vector<sim::JsonObject> list;
    for (const sim::Held& each : all) {
      list.emplace_back()
          .add("name", each.name)
          .add("pid", each.pid)
          .add("place", each.place)
          .add("gdb", gdb_command(each));
    }
    return print_json(sim::JsonObject().add("stopped_at", step).add("processes", list));
  }
  Table rows;
  for (const sim::Held& each : all)
    rows.push_back({std::to_string(each.pid), each.name, each.place});
  const auto own = std::ranges::find(all, next.process, &sim::Held::name);
  print(fmt::format("Stopped before step {}, {}: {}\n\n{}\n  {}\n\n", step, next.process,
                    sim::action(next), format_table(rows, 2),
                    gdb_command(own != all.end() ? *own : all.front())));
  print(
      "They can be looked at, and stepped up to their next system call. Ctrl-C here ends them.\n");
}

}  // namespace

ExitCode stop_for_debugger(const sim::Trace& saved, const Scenario& base,
                           const Arguments& arguments, bool changed) {
  const auto step = static_cast<std::size_t>(*arguments.number(kStopAt));
  const std::vector<Variant> variants = variants_of(base, arguments);
  if (!base.experiment.is_real()) {
    throw sim::InputError(
        "--stop-at is for a real server's trace; `walsim explore` steps through the model's");
  }
  if (variants.size() > 1)
    throw sim::InputError("--set: --stop-at takes one value for each setting");
  if (step > saved.steps.size())
    throw sim::InputError("--stop-at: the trace has only " + counted(saved.steps.size(), "step"));

  const std::unique_ptr<sim::Subject> run = variants[0].scenario.experiment.subjects()();
  if (const auto divergence = replay_until(*run, saved, step - 1,
                                           changed ? sim::Fidelity::loose : sim::Fidelity::exact)) {
    warn(fmt::format("the run leaves the trace at step {}: {}", divergence->step + 1,
                     divergence->reason));
    if (!changed) return exit_code(Verdict::diverged);
  }
  const std::vector<sim::Held> held = run->hand_over();
  if (held.empty()) throw sim::InputError("--stop-at: no process is left by then");
  print_held(held, step, saved.steps[step - 1], arguments.has(kJson));
  while (!sim::limit_met()) std::this_thread::sleep_for(kPauseBetweenChecks);
  return ExitCode::success;
}

}  // namespace walsim::cli
