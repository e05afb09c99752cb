#include "cli/run/barriers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/report_text.hpp"
#include "cli/run/violation.hpp"
#include "sim/process/memory/barrier.hpp"
#include "sim/process/memory/memory.hpp"

namespace walsim::cli {
namespace {

enum class Need : std::uint8_t {
  needed,
  not_needed,
  no_effect,
  never_reached,
  cut_short,
  not_tried
};

struct Wording {
  std::string_view id;
  std::string_view text;
  Style style;
  std::string_view meaning;
};

constexpr std::array<Wording, 6> kWordings{{
    {"needed", "needed", Style::bad, ""},
    {"not-needed", "not needed", Style::good,
     "these properties hold without it in this scenario, which is no reason to remove it"},
    {"no-effect", "no effect", Style::faint,
     "tso keeps loads in order, and stores too; the compiler still needs the barrier"},
    {"never-reached", "never reached", Style::faint, "no run of this scenario comes to it"},
    {"cut-short", "cut short", Style::doubtful, "the search did not finish, so nothing is known"},
    {"not-tried", "not tried", Style::doubtful, "the scenario fails with every barrier in place"},
}};

const Wording& wording(Need need) { return kWordings.at(static_cast<std::size_t>(need)); }

std::string_view fence_name(sim::Fence fence) {
  if (fence == sim::Fence::full) return "full";
  return fence == sim::Fence::read ? "read" : "write";
}

// A search with every barrier in place.
struct Baseline {
  std::string model;
  Report report;
  std::map<std::string_view, bool> reached;  // and whether the barrier ever ordered anything
};

// Those that --set names, or else all.
std::vector<std::string> models_of(const Variant& variant) {
  const sim::Settings& settings = variant.scenario.experiment.settings;
  if (settings.text(sim::kWithoutBarrier) != "none") {
    throw sim::InputError("--barriers removes barriers itself, so without_barrier must be none");
  }
  if (std::ranges::count(variant.assignments, sim::kMemoryModel, &Assignment::name) == 0) {
    return {"sc", "tso", "weak"};
  }
  if (settings.text(sim::kMemoryModel) == "sc") {
    throw sim::InputError("--barriers needs memory_model to be tso or weak, or not set");
  }
  return {settings.text(sim::kMemoryModel)};
}

Variant with(Variant variant, std::string_view setting, std::string_view value) {
  const Assignment assignment{std::string(setting), std::string(value),
                              std::string(kBarriers.name)};
  std::erase_if(variant.assignments, [&](const Assignment& each) { return each.name == setting; });
  variant.assignments.push_back(assignment);
  variant.scenario.apply({assignment});
  return variant;
}

// Searches one variant with every barrier and then without each, and prints what is needed.
class BarrierSurvey {
 public:
  BarrierSurvey(const Variant& variant, const Arguments& arguments,
                const sim::SearchOptions& options, OutputFiles& files)
      : variant_(variant),
        options_(options),
        files_(files),
        json_(arguments.has(kJson)),
        printer_(arguments.has(kSteps)) {}

  ExitCode run() {
    std::vector<Baseline> baselines;
    Table table = {{styled(Style::bold, "barrier"), styled(Style::bold, "kind")}};
    for (const std::string& model : models_of(variant_)) {
      Baseline baseline = search_with_all(model);
      if (model == "sc") continue;
      baselines.push_back(std::move(baseline));
      table.front().push_back(styled(Style::bold, model));
    }
    for (const sim::Barrier& site : sim::declared_barriers()) add_row(table, site, baselines);
    if (!json_) print_results(table, baselines.back().report);
    return highest_;
  }

 private:
  void add_row(Table& table, const sim::Barrier& site, const std::vector<Baseline>& baselines) {
    std::vector<Need> needs;
    needs.reserve(baselines.size());
    for (const Baseline& baseline : baselines) needs.push_back(try_without(site, baseline));
    if (std::ranges::all_of(needs, [](Need need) { return need == Need::never_reached; })) {
      ++unreached_;
      return;
    }
    table.push_back({std::string(site.name), std::string(fence_name(site.fence))});
    for (const Need need : needs) {
      shown_.insert(need);
      table.back().push_back(styled(wording(need).style, wording(need).text));
    }
  }

  Baseline search_with_all(const std::string& name) {
    const Variant variant = with(variant_, sim::kMemoryModel, name);
    std::map<std::string_view, bool> reached;
    std::mutex mutex;
    const sim::Allowance allowance(options_.limits());
    Report report = check(variant.scenario, options_, variant.title(), [&](sim::System& system) {
      system.on<sim::BarrierReached>([&](const sim::BarrierReached& event) {
        const std::scoped_lock lock(mutex);
        reached[event.site.name] |= event.orders_anything;
      });
    });

    save_any_trace(report, files_, variant.file_name());
    highest_ = std::max(highest_, exit_code(report.verdict));
    if (json_) {
      print_json(report.json().add("barrier", sim::Json{"null"}).add("need", sim::Json{"null"}));
    } else if (report.verdict == Verdict::holds) {
      print(fmt::format("{}: {}\n", variant.title(), headline(report)));
    } else {
      printer_.print(variant.title(), report);
    }
    return {name, std::move(report), std::move(reached)};
  }

  // Nothing, if it takes a search to know.
  static std::optional<Need> evident(const sim::Barrier& site, const Baseline& baseline) {
    const Verdict verdict = baseline.report.verdict;
    if (verdict == Verdict::violated) return Need::not_tried;
    const bool finished = verdict != Verdict::incomplete;
    const auto reached = baseline.reached.find(site.name);
    if (finished && reached == baseline.reached.end()) return Need::never_reached;
    if (baseline.model == "tso" && site.fence != sim::Fence::full) return Need::no_effect;
    if (reached != baseline.reached.end() && reached->second) return std::nullopt;
    // The search would be the same one again.
    return finished ? Need::not_needed : Need::cut_short;
  }

  static std::string failure_text(const sim::Barrier& site, const Baseline& baseline,
                                  const Report& report) {
    const sim::Violation& violation = report.failure()->violation;
    const std::string length =
        report.trace_path ? " in " + counted(report.trace->steps.size(), "step") : "";
    return wrap("", fmt::format("Under {} without \"{}\", {} fails{}: {}", baseline.model,
                                site.name, violation.property, length, violation.message)) +
           (report.trace_path ? "  walsim replay " + shell_quoted(*report.trace_path) + "\n"
                              : wrap("  ", report.reason));
  }

  Need try_without(const sim::Barrier& site, const Baseline& baseline) {
    Variant variant =
        with(with(variant_, sim::kMemoryModel, baseline.model), sim::kWithoutBarrier, site.name);
    variant.scenario.choices = {};  // the baseline has judged them
    std::optional<Need> need = evident(site, baseline);
    const sim::Allowance allowance(options_.limits());
    Report report = need ? baseline.report : check(variant.scenario, options_, variant.title());
    if (report.verdict == Verdict::incomplete && !need) {
      need = Need::cut_short;
      highest_ = std::max(highest_, ExitCode::incomplete);
    } else if (report.verdict == Verdict::violated && !need) {
      need = Need::needed;
      save_any_trace(report, files_, variant.file_name());
      failures_ += failure_text(site, baseline, report);
    }
    const Need result = need.value_or(Need::not_needed);
    if (json_) {
      print_json(report.json().add("barrier", site.name).add("need", wording(result).id));
    }
    return result;
  }

  void print_results(const Table& table, const Report& baseline) const {
    print("\n");
    if (table.size() > 1) print(format_table(table) + "\n");
    if (unreached_ > 0) {
      print(fmt::format("No run of this scenario comes to {}; --json names them.\n",
                        counted(unreached_, table.size() > 1 ? "other barrier" : "barrier")));
    }
    for (const Need need : shown_) {
      const Wording& words = wording(need);
      if (!words.meaning.empty()) print(wrap(fmt::format("{}: ", words.text), words.meaning));
    }
    print("\n" + bounds_text(baseline));
    if (!failures_.empty()) print("\n" + failures_);
  }

  const Variant& variant_;
  const sim::SearchOptions& options_;
  OutputFiles& files_;
  bool json_;
  ReportPrinter printer_;
  std::set<Need> shown_;
  std::size_t unreached_ = 0;
  std::string failures_;
  ExitCode highest_ = ExitCode::success;
};

}  // namespace

ExitCode check_barriers(const std::vector<Variant>& variants, const Arguments& arguments,
                        const sim::SearchOptions& options, OutputFiles& files) {
  for (const Variant& variant : variants) models_of(variant);
  ExitCode highest = ExitCode::success;
  for (const Variant& variant : variants) {
    if (&variant != &variants.front() && !arguments.has(kJson)) print("\n");
    highest = std::max(highest, BarrierSurvey(variant, arguments, options, files).run());
  }
  return highest;
}

}  // namespace walsim::cli
