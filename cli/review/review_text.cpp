// A review as it goes into a mail.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/program.hpp"
#include "cli/review/review.hpp"
#include "cli/run/report_text.hpp"
#include "model/wal/version.hpp"
#include "real/scenario/counts.hpp"
#include "sim/config/sought.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kMailWidth = 72;
constexpr std::size_t kMostFailures = 2;
constexpr std::size_t kMostFunctions = 5;
constexpr std::size_t kMostLines = 6;
constexpr std::size_t kMostKnownBugs = 3;
constexpr std::size_t kMostNames = 8;
constexpr std::size_t kScenariosOfFunction = 2;
constexpr std::size_t kMostGaps = 6;

using Names = std::vector<std::string>;

std::string item(std::string_view text) { return wrap("  - ", text, kMailWidth); }
std::string detail(std::string_view text) { return wrap("    ", text, kMailWidth); }

// Broken where a shell lets it be.
std::string command(const Names& words) {
  std::string text = "    $";
  for (const std::string& word : words) {
    const std::size_t column = text.size() - (text.rfind('\n') + 1);
    text += (column + word.size() + 3 > kMailWidth ? " \\\n        " : " ") + word;
  }
  return text + "\n";
}

std::string section(std::string_view title, const std::string& items) {
  return items.empty() ? "" : fmt::format("\n{}:\n{}", title, items);
}

std::string some_of(Names names, std::size_t most) {
  if (names.size() <= most + 1) return sim::join(names, ", ");
  const std::size_t more = names.size() - most;
  names.resize(most);
  return fmt::format("{} and {} more", sim::join(names, ", "), more);
}

Names scenarios_of(const std::vector<const RunPair*>& pairs) {
  Names names;
  for (const RunPair* pair : pairs) names.push_back(pair->patched.scenario.name);
  return names;
}

std::vector<std::vector<const RunPair*>> failures_by_property(const Review& review) {
  std::vector<std::vector<const RunPair*>> groups;
  for (const RunPair& pair : review.pairs) {
    if (!pair.blames_patch()) continue;
    const auto group = std::ranges::find_if(groups, [&](const std::vector<const RunPair*>& each) {
      return each[0]->patched.failure()->violation.property ==
             pair.patched.failure()->violation.property;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(&pair);
  }
  return groups;
}

std::string comparison_text(const RunPair& pair) {
  if (!pair.unpatched) return "It was not tried without the patch (--baseline).";
  const Report& other = *pair.unpatched;
  const std::string who =
      pair.is_real() ? "On the baseline, with the same workload" : "Without the patch";
  if (!other.is_pass()) return fmt::format("{}: not known, as {}.", who, other.reason);
  return fmt::format("{}: {} {}.", who,
                     other.verdict == Verdict::holds ? "holds in" : "nothing found in",
                     effort(other));
}

std::string failure_item(const std::vector<const RunPair*>& pairs, bool in_full) {
  const Report& first = pairs[0]->patched;
  const sim::Failure& failure = *first.failure();
  std::string text = item(fmt::format("{} in {}.", sim::outcome_text(failure.violation.property),
                                      some_of(scenarios_of(pairs), kMostNames)));
  if (!in_full) return text;
  text += detail(fmt::format("In {} of {}: {}", counted(first.trace->steps.size(), "step"),
                             first.scenario.name, sim::full_message(failure)));
  text += detail(comparison_text(*pairs[0]));
  if (!first.trace_path) return text;
  Names words = {"walsim replay", shell_quoted(*first.trace_path)};
  if (first.scenario.pg_config)
    words.push_back("--pg-config " + shell_quoted(*first.scenario.pg_config));
  return text + command(words);
}

// Such as "no-panic in crash, torn-page; no-fd-leak in recycle".
std::string properties_failing_unpatched(const Review& review, bool with_patch_too) {
  std::map<std::string, Names> scenarios;
  for (const RunPair& pair : review.pairs) {
    if (pair.unpatched && pair.unpatched->failure() != nullptr &&
        pair.fails_anyway() == with_patch_too)
      scenarios[pair.unpatched->failure()->violation.property].push_back(
          pair.patched.scenario.name);
  }
  Names parts;
  for (const auto& [property, names] : scenarios)
    parts.push_back(property + " in " + some_of(names, kMostNames));
  return sim::join(parts, "; ");
}

std::string found_text(const Review& review) {
  std::string text;
  std::size_t shown = 0;
  for (const auto& pairs : failures_by_property(review))
    text += failure_item(pairs, ++shown <= kMostFailures);
  if (text.empty() && !review.pairs.empty()) text = item("No failure that is the patch's.");
  if (const std::string cured = properties_failing_unpatched(review, false); !cured.empty())
    text += item("Fails only without the patch: " + cured + ".");
  if (const std::string old = properties_failing_unpatched(review, true); !old.empty())
    text +=
        item("Fails without the patch too, and so does not count and is not judged: " + old + ".");
  return text;
}

std::string functions_text(const std::vector<ChangedFunction>& functions) {
  std::string text;
  Names others;
  Names unmodelled;
  std::size_t shown = 0;
  for (const ChangedFunction& function : functions) {
    if (!function.is_modelled || ++shown > kMostFunctions) {
      (function.is_modelled ? others : unmodelled).push_back(function.name);
      continue;
    }
    text += item(fmt::format("{}, reached by {}", function.name,
                             function.scenarios.empty()
                                 ? "no scenario"
                                 : some_of(function.scenarios, kScenariosOfFunction)));
  }
  if (!others.empty()) text += item("Also in the model: " + some_of(others, kMostNames));
  if (!unmodelled.empty()) text += item("Not in the model: " + some_of(unmodelled, kMostNames));
  Names words = {"walsim new my-patch"};
  for (const ChangedFunction& function : functions) {
    if (function.is_modelled) words.push_back(function.name);
  }
  return words.size() > 1 ? text + command(words) : text;
}

std::string model_text(const Review& review) {
  if (review.model_patch.empty()) return "";
  Names exhaustive;
  Names sampled;
  for (const RunPair& pair : review.pairs) {
    const Report& report = pair.patched;
    if (pair.is_real() || !report.is_pass()) continue;
    report.runs
        ? sampled.push_back(fmt::format("{} ({})", report.scenario.name, effort(report)))
        : exhaustive.push_back(report.scenario.name +
                               (report.merges == Merges::sampled ? " (merges only sampled)" : ""));
  }
  Names parts;
  if (!exhaustive.empty())
    parts.push_back(fmt::format(
        "holds in every schedule of {}, within the bounds that `walsim check` prints for each",
        some_of(exhaustive, kMostNames)));
  if (!sampled.empty()) parts.push_back("nothing found in " + sim::join(sampled, ", "));
  if (parts.empty()) parts.emplace_back("no scenario passed");
  return item(fmt::format("The model with {}: {}.", review.model_patch, sim::join(parts, "; ")));
}

// Such as "xlog.c:12,15 walsender.c:7". Without line numbers, the functions.
std::string lines_text(const BuildReview& build, bool have_run, std::size_t most) {
  Names parts;
  std::string file;
  for (std::size_t i = 0; i < build.focus.lines.size(); ++i) {
    const real::ChangedLine& line = build.focus.lines[i];
    if ((build.runs_by_line[i] > 0) != have_run) continue;
    const std::string name =
        std::exchange(file, line.file) == line.file ? "" : file.substr(file.rfind('/') + 1) + ":";
    parts.push_back(line.number == 0 ? line.function : name + std::to_string(line.number));
  }
  return some_of(parts, most);
}

std::string build_text(const Review& review) {
  if (!review.build) return "";
  std::map<std::string, std::uint64_t> runs;
  std::set<std::string> known;
  for (const RunPair& pair : review.pairs) {
    if (!pair.is_real()) continue;
    runs[pair.patched.scenario.name] += *pair.patched.runs;
    for (std::size_t i = real::kFirstKnownBug; i < real::kCountNames.size(); ++i) {
      if (pair.patched.counts[i] > 0) known.emplace(real::kCountNames.at(i));
    }
  }
  Names parts;
  for (const auto& [name, count] : runs)
    parts.push_back(fmt::format("{} of {}", counted(count, "run"), name));
  std::string text = item(fmt::format(
      "The build: {}. These are samples, with one process at a time.", sim::join(parts, ", ")));
  const BuildReview& build = *review.build;
  const std::size_t idle = build.idle_lines();
  if (const std::size_t all = build.focus.lines.size(); idle < all) {
    text += item(fmt::format("{} of {} ran: {}.", all - idle,
                             build.focus.knows_lines
                                 ? counted(all, "changed line") + " with code"
                                 : counted(all, "changed function") + " with a symbol",
                             lines_text(build, true, 2 * kMostNames)));
  }
  if (known.empty()) return text;
  return text + item("Open bugs of PostgreSQL that came up: " +
                     some_of({known.begin(), known.end()}, kMostKnownBugs) + ".");
}

std::string idle_lines_text(const BuildReview& build) {
  const std::size_t idle = build.idle_lines();
  if (idle == 0) return "";
  if (idle > kMostLines || !build.focus.knows_lines)
    return item("Changed, and never ran: " + lines_text(build, false, 4 * kMostNames) + ".");
  std::string text = item("Changed, and never ran:");
  for (std::size_t i = 0; i < build.focus.lines.size(); ++i) {
    const real::ChangedLine& line = build.focus.lines[i];
    if (build.runs_by_line[i] > 0) continue;
    const std::string whole = fmt::format(
        "    {}:{}  {}", line.file.substr(line.file.rfind('/') + 1), line.number, line.text);
    text += (whole.size() > kMailWidth ? whole.substr(0, kMailWidth - 3) + "..." : whole) + "\n";
  }
  return text;
}

std::string gaps_text(const Review& review) {
  std::string text = review.build ? idle_lines_text(*review.build) : "";
  const Names& gaps = review.not_searched;
  for (std::size_t i = 0; i < std::min(gaps.size(), kMostGaps); ++i) text += item(gaps[i]);
  if (gaps.size() > kMostGaps)
    text += item(fmt::format("{} more, which --json lists", gaps.size() - kMostGaps));
  return text;
}

std::string versions_text(const Review& review) {
  std::string text = fmt::format("walsim {}, whose model follows PostgreSQL {}.", version(),
                                 model::kPostgresCommit);
  if (review.build) {
    text += fmt::format(" Build: {}, {}.", review.build->build.version, review.build->build.hash);
    if (const auto& baseline = review.build->baseline)
      text += fmt::format(" Baseline: {}, {}.", baseline->version, baseline->hash);
  }
  return "\n" + wrap("", text, kMailWidth);
}

}  // namespace

std::string review_text(const Review& review) {
  const Verdict verdict = review.verdict();
  const std::string outcome = verdict == Verdict::violated ? "a property is violated"
                              : verdict == Verdict::nothing_found
                                  ? "nothing found"
                                  : std::string(verdict_name(verdict));
  return wrap("",
              fmt::format("Review of {}: {} ({})", review.subject, outcome,
                          time_text(review.seconds)),
              kMailWidth) +
         section("Found", found_text(review)) +
         section("Changed functions", functions_text(review.functions)) +
         section("Searched", build_text(review) + model_text(review)) +
         section("Not searched", gaps_text(review)) + versions_text(review);
}

}  // namespace walsim::cli
