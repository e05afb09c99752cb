#include "cli/run/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/input/choices.hpp"
#include "cli/input/conf.hpp"
#include "cli/input/place.hpp"
#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/report_text.hpp"
#include "real/scenario/setup.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kMostCombinations = 4096;

struct Axis {
  std::string name;
  std::vector<std::string> values;
};

// Quotes and parentheses keep a value's own commas: --set "debug_io_direct='data,wal',''".
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  char quote = 0;
  bool in_parentheses = false;
  for (const char c : text) {
    if (quote == 0 && (c == '(' || c == ')')) in_parentheses = c == '(';
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (c == ',' && quote == 0 && !in_parentheses) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  return values;
}

std::vector<Axis> read_axes(const Arguments& arguments, std::span<const std::string_view> scripts) {
  std::vector<Axis> axes;
  for (const std::string& text : arguments.values(kSet)) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw sim::InputError(fmt::format("--set needs NAME=VALUE, not \"{:.80}\"", text));
    }
    const std::string name = sim::lowercase(sim::trim(text.substr(0, equals)));
    std::erase_if(axes, [&](const Axis& earlier) { return earlier.name == name; });
    const std::string value = text.substr(equals + 1);
    const bool is_script = std::ranges::count(scripts, name) > 0;
    const Axis& axis =
        axes.emplace_back(Axis{name, is_script ? std::vector{value} : split_values(value)});
    const auto assigns = [](const std::string& each) {
      return each.find('=') != std::string::npos;
    };
    if (std::any_of(axis.values.begin() + 1, axis.values.end(), assigns)) {
      throw sim::InputError(fmt::format("give each setting its own --set, not \"{:.80}\"", text));
    }
  }
  return axes;
}

Variant common_part(const Scenario& base, const std::vector<Bug>& bugs,
                    const Arguments& arguments) {
  Variant variant{base, {}, {}};
  for (const Bug& bug : bugs) variant.bugs.push_back(bug.id);
  switch_on(bugs, variant.scenario);
  apply_conf_files(arguments.values(kConf), variant.scenario);
  if (const auto event = arguments.value(kReach)) variant.scenario.seek(*event, kReach.name);
  if (arguments.has(kProperty)) variant.scenario.experiment.properties.clear();
  for (const std::string& names : arguments.values(kProperty)) {
    for (const std::string_view name : sim::split(names, ",")) {
      variant.scenario.add_property(name, kProperty.name);
    }
  }
  return variant;
}

std::vector<Bug> bugs_in(const Arguments& arguments) {
  std::vector<Bug> bugs;
  for (const std::string& id : arguments.values(kBug)) bugs.push_back(load_bug(id));
  return bugs;
}

Variant finish_variant(Variant variant, const Scenario& base, const std::vector<Bug>& bugs,
                       std::vector<Assignment> assignments) {
  variant.scenario.apply(assignments);
  const auto& settings = variant.scenario.experiment.settings.entries();
  for (Assignment& each : assignments) {
    const auto own = settings.find(each.name);
    const bool as_typed = own == settings.end() || variant.scenario.ignored.contains(each.name) ||
                          sim::trim(each.value).starts_with('@');
    each.value =
        as_typed ? std::string(sim::trim(each.value)) : sim::setting_text(own->second.value);
  }
  if (!base.experiment.is_real())
    variant.scenario.choices = choices_in(variant.scenario, base, bugs, assignments);
  variant.assignments = std::move(assignments);
  at_place(variant.title(), [&] { variant.scenario.validate(); });
  return variant;
}

std::vector<std::string> table_heading(const Variant& variant) {
  std::vector<std::string> row;
  for (const Assignment& each : variant.assignments) row.push_back(each.name);
  row.insert(row.end(), {"verdict", "property", "steps", "searched", "time"});
  for (std::string& cell : row) cell = styled(Style::bold, cell);
  return row;
}

std::vector<std::string> table_row(const Variant& variant, const Report& report) {
  std::vector<std::string> row;
  for (const Assignment& each : variant.assignments) row.push_back(each.value);
  const sim::Failure* failure = report.failure();
  row.push_back(styled(style_of(report.verdict), verdict_name(report.verdict)));
  if (failure != nullptr) {
    row.insert(row.end(),
               {report.verdict == Verdict::reached ? "-" : failure->violation.property,
                report.trace->is_recorded() ? grouped(report.trace->steps.size()) : "-"});
  } else if (!report.worst_cases.empty()) {
    const sim::WorstCase& worst = report.worst_cases.front();
    row.insert(row.end(), {worst.property, "at most " + grouped(worst.steps)});
  } else {
    row.insert(row.end(), {"-", "-"});
  }
  row.push_back(effort(report));
  row.push_back(time_text(report.seconds));
  return row;
}

}  // namespace

std::vector<std::vector<Assignment>> combinations(const Arguments& arguments,
                                                  std::span<const std::string_view> scripts) {
  std::vector<std::vector<Assignment>> all(1);
  for (const Axis& axis : read_axes(arguments, scripts)) {
    if (all.size() * axis.values.size() > kMostCombinations) {
      throw sim::InputError(fmt::format("--set: more than {} combinations", kMostCombinations));
    }
    std::vector<std::vector<Assignment>> longer;
    for (const auto& start : all) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(start).push_back({axis.name, value, std::string(kSet.name)});
      }
    }
    all = std::move(longer);
  }
  return all;
}

std::string Variant::title() const {
  std::vector<std::string> changes = bugs;
  for (const Assignment& each : assignments) changes.push_back(each.text());
  return changes.empty() ? scenario.name : scenario.name + " with " + sim::join(changes, ", ");
}

std::string Variant::file_name() const {
  std::string name = bugs.empty() ? scenario.name : sim::join(bugs, "-");
  for (const Assignment& each : assignments) name += "-" + each.value;
  return name;
}

Variant variant_with(const Scenario& base, std::vector<Assignment> assignments,
                     const Arguments& arguments) {
  const std::vector<Bug> bugs = bugs_in(arguments);
  return finish_variant(common_part(base, bugs, arguments), base, bugs, std::move(assignments));
}

std::vector<Variant> variants_of(const Scenario& base, const Arguments& arguments) {
  const std::vector<Bug> bugs = bugs_in(arguments);
  const Variant common = common_part(base, bugs, arguments);
  std::vector<Variant> variants;
  std::span<const std::string_view> scripts;
  if (base.experiment.is_real()) scripts = real::kScriptSettings;
  for (std::vector<Assignment>& assignments : combinations(arguments, scripts)) {
    Variant& variant =
        variants.emplace_back(finish_variant(common, base, bugs, std::move(assignments)));
    if (!arguments.has(kProperty) && !variant.scenario.sought()) watch_for(bugs, variant.scenario);
  }
  return variants;
}

ExitCode run_variants(const std::vector<Variant>& variants, const Arguments& arguments,
                      const std::function<Report(const Variant&)>& run) {
  ExitCode highest = ExitCode::success;
  Table table = {table_heading(variants.front())};
  ReportPrinter printer(arguments.has(kSteps));
  for (const Variant& variant : variants) {
    const Report report = run(variant);
    highest = std::max(highest, exit_code(report.verdict));
    table.push_back(table_row(variant, report));
    if (arguments.has(kJson)) {
      print_json(report.json());
    } else {
      printer.print(variant.title(), report);
    }
  }
  if (variants.size() > 1 && !arguments.has(kJson)) print("\n" + format_table(table));
  return highest;
}

ExitCode run_within_budgets(const std::vector<Variant>& variants, const Arguments& arguments,
                            const std::function<Report(const Variant&)>& run) {
  const sim::Limits limits = limits_of(arguments);
  std::optional<sim::Allowance> allowance;
  return run_variants(variants, arguments, [&](const Variant& variant) {
    allowance.emplace(limits);
    return run(variant);
  });
}

}  // namespace walsim::cli
