// A bug in a read path: the model finds the script, and the server runs it.
#include <fmt/core.h>

#include <algorithm>

#include "cli/confirm/confirm.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/output_files.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "real/scripts/generate.hpp"
#if WALSIM_NATIVE
#include "real/run/script_run.hpp"
#endif

namespace walsim::cli {
namespace {

constexpr std::size_t kMostOperations = 6;

// A script's results, as the read path of one variant of the bug has them.
struct ReadPathView {
  ReadPathView(const Bug& bug, const std::vector<Assignment>& variant)
      : path(bug.scenario_with(variant).experiment.settings.text("read_path")) {}

  [[nodiscard]] const model::ReadResult& in(const model::OpResult& result) const {
    const auto& paths = model::kScriptReadPaths;
    const auto place = std::find(paths.begin(), paths.end(), path) - paths.begin();
    return result.reads.at(static_cast<std::size_t>(place));
  }

  [[nodiscard]] std::string outcome(const model::ScriptResult& result) const {
    const model::ReadResult& read = in(result.ops.back());
    return read.error.value_or("no error; " + counted(read.records_read, "record") + " read");
  }

  [[nodiscard]] std::string text(std::string_view title, const SideBySide& both) const {
    return fmt::format(
        "\n{} (read_path={}):\n{}", styled(Style::bold, title), path,
        format_table({{"model", outcome(both.in_model)}, {both.version, outcome(both.on_server)}},
                     2));
  }

  std::string path;
};

}  // namespace

ExitCode confirm_stale_descriptor(const Bug& bug, const Arguments& arguments) {
  OutputFiles files(arguments);
  const real::ScriptServer server(chosen_postgres(arguments));
  const ReadPathView faulty(bug, bug.faulty);
  const ReadPathView fixed(bug, bug.fixed);
  const auto shows_bug = [&](const model::OpResult& last) {
    return faulty.in(last).error && !fixed.in(last).error;
  };
  const real::SmallestScript found = real::smallest_script(shows_bug, kMostOperations);
  if (!found.script) {
    throw sim::ModelError(fmt::format("no script of {} operations shows the bug", kMostOperations));
  }

#if WALSIM_NATIVE
  const auto [result, stale_read] = real::run_under_scheduler(server, *found.script);
#else
  const model::ScriptResult result = server.run(*found.script);
  const std::optional<std::string> stale_read;
#endif
  const SideBySide both({bug.id, "", *found.script, std::nullopt}, server, result);
  const std::string path = files.save(bug.id, ".jsonl", both.recording());
  if (arguments.has(kJson)) {
    print_json(both.json()
                   .add("script", path)
                   .add("model_error", faulty.in(both.in_model.ops.back()).error)
                   .add("server_error", faulty.in(both.on_server.ops.back()).error)
                   .add("evidence", stale_read));
  } else {
    print(fmt::format("{}\n{}\nThe model tried {}, shortest first. This one fails.\n{}",
                      styled(Style::bold, bug.id), wrap("  ", bug.summary),
                      counted(found.tried, "script"), script_text(both.each.script)));
    print(faulty.text("With the bug", both) + fixed.text("With the fix", both) + "\n");
    if (stale_read) print(wrap("", "Its system calls show that " + *stale_read + "."));
    print(both.agrees() ? fmt::format("{} in all {}.\n", styled(Style::good, "Confirmed"),
                                      counted(both.comparison.fields, "field"))
                        : styled(Style::bad, "Not confirmed: ") + both.differences_text());
    print(fmt::format("The script and the server's results are in {}\n", path));
  }
  return both.agrees() ? ExitCode::success : ExitCode::mismatch;
}

}  // namespace walsim::cli
