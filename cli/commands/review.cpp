#include "cli/review/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"
#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/terminal.hpp"
#include "cli/review/in_model.hpp"
#include "cli/review/on_build.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/sweep.hpp"
#include "cli/run/violation.hpp"
#include "cli/source/functions.hpp"
#include "cli/source/reach.hpp"
#include "model/systems/guc/guc.hpp"

namespace walsim::cli {
namespace {

constexpr Option kSetPatch{kSet.name, kSet.value,
                           "Switch a patch of the model on, or change any setting"};
constexpr Option kPatchedBuild{kPgConfig.name, kPgConfig.value,
                               "The pg_config of a build with the patch"};
constexpr Option kSource{"--source", "DIR",
                         "PostgreSQL's source. Default: where the build was made, or here"};
constexpr Option kSharedTime{kMaxTime.name, kMaxTime.value,
                             "The time for all searches. Default: 10min", in_seconds};

constexpr std::size_t kLargestDiff = std::size_t{64} << 20U;
constexpr double kDefaultSeconds = 600;
constexpr double kModelsShare = 0.3;  // at most, if there is a build too

real::Diff read_diffs(const Arguments& arguments) {
  real::Diff diff{.source = arguments.value(kSource).value_or(".")};
  std::error_code error;
  if (!is_directory(diff.source, error))
    throw sim::InputError(fmt::format("--source: {} is not a folder", diff.source.string()));
  for (const std::string& operand : arguments.operands) {
    std::vector<std::filesystem::path> paths = {operand};
    if (is_directory(paths[0], error)) paths = files_in(operand, {".patch", ".diff"});
    if (paths.empty()) throw sim::InputError(operand + ": the folder has no .patch or .diff file");
    for (const std::filesystem::path& path : paths) {
      const std::string text = read_text_file(path, kLargestDiff);
      at_place(path.string(), [&] { diff.add(text); });
    }
  }
  return diff;
}

// A client program or an extension may have a function of the same name.
bool is_modelled(const std::string& function, const std::string& file) {
  const bool is_elsewhere = file.starts_with("contrib/") ||
                            (file.starts_with("src/") && !file.starts_with("src/backend/") &&
                             !file.starts_with("src/include/"));
  return !is_elsewhere && std::ranges::count(model_functions(), function, &FunctionText::name) > 0;
}

void add_functions(Review& review, const real::Diff& diff) {
  const std::vector<Reach> reach = diff.files.empty() ? std::vector<Reach>{} : measure_reach();
  const auto add = [&](const std::string& name, const std::string& file) {
    const auto is_same = [&](const ChangedFunction& each) {
      return each.name == name && each.file == file;
    };
    if (std::ranges::any_of(review.functions, is_same)) return;
    ChangedFunction& function =
        review.functions.emplace_back(ChangedFunction{name, file, is_modelled(name, file)});
    if (function.is_modelled) function.scenarios = scenarios_that_reach(name, reach);
  };
  std::size_t nameless = 0;
  std::vector<std::string> with_declarations;
  for (const real::ChangedFile& file : diff.files) {
    for (const std::string& name : file.functions) add(name, file.path);
    if (file.is_c()) nameless += file.nameless_hunks;
    if (file.changes_declarations)
      with_declarations.push_back(file.path.substr(file.path.rfind('/') + 1));
  }
  if (review.build && review.build->focus.knows_lines) {
    for (const real::ChangedLine& line : review.build->focus.lines) add(line.function, line.file);
  } else if (nameless > 0) {
    review.not_searched.push_back(
        fmt::format("the function of {}, which the diff does not name; --source tells it",
                    counted(nameless, "hunk")));
  }
  if (!with_declarations.empty()) {
    review.not_searched.push_back("the users of what changes outside functions, in " +
                                  sim::join(with_declarations, ", "));
  }
}

struct SortedSettings {
  std::vector<Assignment> patch;    // of the model
  std::vector<Assignment> context;  // for the model, with the patch and without
  std::vector<Assignment> server;
};

SortedSettings sort_settings(const Arguments& arguments) {
  const auto all = combinations(arguments, real::kScriptSettings);
  if (all.size() > 1) throw sim::InputError("--set: review takes one value for each setting");
  const sim::Experiment server(real::kRealModel);
  SortedSettings sorted;
  for (const Assignment& each : all[0]) {
    const bool is_models =
        std::ranges::any_of(sim::Registry<sim::Model>::all(), [&](const sim::Model& model) {
          return !model.validate && sim::Experiment(model.name).settings.has(each.name);
        });
    const bool is_postgres = model::is_postgres_setting(each.name);
    if (names_a_patch(each.name)) {
      sorted.patch.push_back(each);
      continue;
    }
    if (is_models || is_postgres || !arguments.has(kPgConfig)) sorted.context.push_back(each);
    if (arguments.has(kPgConfig) && (!is_models || is_postgres || server.settings.has(each.name)))
      sorted.server.push_back(each);
  }
  // With nothing else to review, a change of settings is the patch.
  if (sorted.patch.empty() && !arguments.has(kPgConfig) && arguments.operands.empty())
    std::swap(sorted.patch, sorted.context);
  for (const Assignment& each : sorted.context) {
    if (sorted.patch.empty() &&
        std::ranges::count(sorted.server, each.name, &Assignment::name) == 0)
      throw sim::InputError(fmt::format(
          "--set: {} needs a patch of the model to go with it, which another --set switches on",
          each.name));
  }
  return sorted;
}

std::string settings_text(const std::vector<Assignment>& settings) {
  std::vector<std::string> parts;
  for (const Assignment& each : settings) parts.push_back(each.text());
  return sim::join(parts, ", ");
}

std::string subject_of(const Arguments& arguments, const std::string& model_patch) {
  const std::vector<std::string>& diffs = arguments.operands;
  if (diffs.empty()) return model_patch.empty() ? "a build" : model_patch;
  const std::string first =
      diffs[0] == "-" ? "a diff"
                      : (std::filesystem::path(diffs[0]) / "").parent_path().filename().string();
  const std::string all =
      diffs.size() == 1 ? first : fmt::format("{} and {} more", first, diffs.size() - 1);
  return model_patch.empty() || arguments.has(kPgConfig)
             ? all
             : fmt::format("{}, as restated by {}", all, model_patch);
}

void refuse_without_purpose(const Arguments& arguments) {
  for (const Option& option : {kBaseline, kKnown}) {
    if (arguments.has(option) && !arguments.has(kPgConfig))
      throw sim::InputError(
          fmt::format("{} needs the build with the patch too: --pg-config", option.name));
  }
  if (arguments.operands.empty() && !arguments.has(kSet) && !arguments.has(kPgConfig))
    throw sim::InputError(
        "review needs a diff, a build (--pg-config) or a patch of the model (--set)");
}

void note_what_is_left(Review& review) {
  if (review.model_patch.empty() && !review.build) {
    review.fall_short(Verdict::incomplete,
                      "anything yet. Name a build with the patch (--pg-config), or restate it in "
                      "the model and switch it on (--set)");
  } else if (!review.build) {
    review.not_searched.emplace_back("the C itself, which takes a build (--pg-config)");
  } else if (review.model_patch.empty()) {
    review.not_searched.emplace_back(
        "every schedule, or missing barriers, which takes the model (--set)");
  }
}

ExitCode run_review_command(const Arguments& arguments) {
  refuse_without_purpose(arguments);
  const Stopwatch stopwatch;
  const real::Diff diff = read_diffs(arguments);
  const SortedSettings settings = sort_settings(arguments);
  OutputFiles files(arguments);
  std::optional<BuildReviewer> builds;
  if (arguments.has(kPgConfig)) builds.emplace(diff, settings.server, arguments);
  Review review{.subject = subject_of(arguments, settings_text(settings.patch)),
                .model_patch = settings_text(settings.patch)};

  double seconds = limits_of(arguments).max_seconds.value_or(kDefaultSeconds);
  if (!settings.patch.empty()) {
    const Stopwatch in_model;
    const double share = builds ? kModelsShare : 1;
    review_in_model(review, settings.patch, settings.context, arguments, seconds * share);
    seconds -= std::min(in_model.seconds(), seconds * share);
  }
  if (builds) builds->run(review, seconds);
  add_functions(review, diff);
  note_what_is_left(review);
  review.put_failures_first();
  for (RunPair& pair : review.pairs) {
    if (pair.blames_patch() || pair.is_real())
      save_any_trace(pair.patched, files, pair.patched.scenario.name);
  }
  review.seconds = stopwatch.seconds();
  arguments.has(kJson) ? print_json(review.json()) : print(review_text(review));
  return exit_code(review.verdict());
}

const sim::Register<Command> review_command{{
    .name = "review",
    .summary = "Say all that can be said about one patch, ready for a mail",
    .operands = {{.name = "DIFF",
                  .help = "From git diff or git format-patch; a series in order, or its folder",
                  .is_required = false,
                  .repeats = true}},
    .options = {kPatchedBuild, kBaseline, kSource, kSetPatch, kConf, kKnown, kThreads, kSharedTime,
                kMaxMemory, kOut, kForce, kJson},
    .run = run_review_command,
}};

}  // namespace
}  // namespace walsim::cli
