#include "cli/measure/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/report.hpp"

namespace walsim::cli {
namespace {

// Counts stay whole numbers, and other figures lose the noise of their last bits.
sim::Json plain_number(double value) {
  if (value == std::round(value)) return sim::to_json(std::llround(value));
  return {fmt::format("{:.12g}", value)};
}

std::optional<sim::Json> plain_number(const std::optional<double>& value) {
  return value ? std::optional(plain_number(*value)) : std::nullopt;
}

std::string spread_text(const Figure& figure) {
  if (figure.most == figure.least) return {};
  const double percent = 50 * (figure.most - figure.least) / figure.mean;
  return fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string change_text(double percent) { return fmt::format("{:+.1f}%", percent); }

// One column of a table. An empty one is left out.
struct Column {
  std::string heading;
  std::function<std::string(const Combination&)> cell;
};

void add_metric_columns(std::vector<Column>& columns, const Plan& plan, const std::string& name) {
  const auto shown_as = [name](std::string (*text)(const Figure&)) {
    return [name, text](const Combination& each) {
      const Figure* figure = each.figure(name);
      return figure == nullptr ? std::string() : text(*figure);
    };
  };
  columns.push_back(
      {name, shown_as([](const Figure& figure) { return amount_text(figure.mean); })});
  if (name == plan.study.headline || name.ends_with("_us")) {
    columns.push_back({"+/-", shown_as(spread_text)});
  }
  if (name != plan.study.headline) return;
  columns.push_back({"published", [](const Combination& each) {
                       return each.reference.value ? amount_text(*each.reference.value) : "";
                     }});
}

std::vector<Column> columns_of(const Plan& plan, const Sweep& sweep) {
  std::vector<Column> columns;
  for (const std::string& name : sweep.section.columns) add_metric_columns(columns, plan, name);
  const auto comparing = [&](std::string heading,
                             std::string (*text)(double, const model::Reference&)) {
    columns.push_back({std::move(heading), [text](const Combination& each) {
                         const Figure* change = each.figure(model::kChange);
                         return change == nullptr ? "" : text(change->mean, each.reference);
                       }});
  };
  comparing("change", [](double change, const model::Reference&) { return change_text(change); });
  comparing("published", [](double, const model::Reference& published) {
    if (!published.words.empty()) return published.words;
    return published.change ? change_text(*published.change) : "";
  });
  comparing("miss", [](double change, const model::Reference& published) {
    return published.change ? fmt::format("{:+.1f}", change - *published.change) : "";
  });
  return columns;
}

std::string sweep_text(const Plan& plan, const Sweep& sweep) {
  Table table{sweep.axes};
  for (const Sweep::Row& row : sweep.rows) table.push_back(row.values);
  for (const Column& column : columns_of(plan, sweep)) {
    std::vector<std::string> cells{column.heading};
    std::size_t width = 0;
    for (const Sweep::Row& row : sweep.rows) {
      width = std::max(width,
                       cells.emplace_back(column.cell(plan.combinations[row.combination])).size());
    }
    for (std::size_t line = 0; width > 0 && line < cells.size(); ++line) {
      table[line].push_back(fmt::format("{:>{}}", cells[line], std::max(width, cells[0].size())));
    }
  }
  table[0].emplace_back("basis");
  for (std::size_t line = 1; line < table.size(); ++line) {
    const Combination& each = plan.combinations[sweep.rows[line - 1].combination];
    table[line].push_back(each.error.empty() ? basis_name(each.reference.basis)
                                             : styled(Style::bad, "unfinished"));
  }
  for (std::string& heading : table[0]) heading = styled(Style::bold, heading);
  return fmt::format("{}\n{}\n", sweep.section.title, format_table(table, 2));
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
}

std::string csv_line(const Combination& each, const std::vector<std::string>& settings,
                     const std::vector<std::string>& metrics) {
  std::vector<std::string> fields;
  for (const std::string& name : settings) {
    fields.push_back(csv_field(sim::setting_text(each.value_of(name))));
  }
  for (const std::string& name : metrics) {
    const Figure* figure = each.figure(name);
    for (const auto part : {&Figure::mean, &Figure::least, &Figure::most}) {
      fields.push_back(figure == nullptr ? "" : plain_number(figure->*part).text);
    }
  }
  for (const auto& published : {each.reference.value, each.reference.change}) {
    fields.push_back(published ? plain_number(*published).text : "");
  }
  fields.insert(fields.end(), {basis_name(each.reference.basis), csv_field(each.error)});
  return sim::join(fields, ",") + "\n";
}

}  // namespace

std::string basis_name(model::Basis basis) {
  constexpr std::array kNames{"counted", "fitted", "predicted"};
  return kNames.at(static_cast<std::size_t>(basis));
}

std::string amount_text(double amount) {
  if (amount < 0) return "-" + amount_text(-amount);
  if (amount < 99.95) return fmt::format("{:.3g}", amount);
  return grouped(static_cast<std::uint64_t>(std::llround(amount)));
}

std::string results_text(const Plan& plan) {
  std::string text = wrap(styled(Style::bold, plan.study.name) + ": ", plan.study.summary) + "\n";
  for (const Sweep& sweep : plan.sweeps) text += sweep_text(plan, sweep);
  for (const Combination& each : plan.combinations) {
    if (!each.error.empty()) text += wrap("", each.title + ": " + each.error) + "\n";
  }
  const std::string seeds = plan.runs == 1
                                ? fmt::format("Seed {}.", plan.seed)
                                : fmt::format("Means over seeds {} to {}; +/- is half their range.",
                                              plan.seed, plan.seed + plan.runs - 1);
  return text +
         wrap("", fmt::format("{} {} A miss is in percentage points.", seeds, plan.study.remarks));
}

std::string results_csv(const Plan& plan) {
  std::vector<std::string> settings;
  for (const Sweep& sweep : plan.sweeps) {
    for (const std::string& set : sweep.section.sweep) {
      add_once(settings, sim::lowercase(sim::split(set, "=").front()));
    }
  }
  std::vector<std::string> metrics;
  for (const Combination& each : plan.combinations) {
    for (const Figure& figure : each.figures) add_once(metrics, figure.name);
  }
  std::string text = "study," + sim::join(settings, ",");
  for (const std::string& name : metrics) text += fmt::format(",{0},{0}_min,{0}_max", name);
  text +=
      fmt::format(",published_{},published_{},basis,error\n", plan.study.headline, model::kChange);
  for (const Combination& each : plan.combinations) {
    text += csv_field(plan.study.name) + "," + csv_line(each, settings, metrics);
  }
  return text;
}

sim::JsonObject result_json(const Plan& plan, const Combination& combination) {
  sim::JsonObject metrics;
  sim::JsonObject spread;
  for (const Figure& figure : combination.figures) {
    metrics.add(figure.name, plain_number(figure.mean));
    spread.add(figure.name, std::vector{plain_number(figure.least), plain_number(figure.most)});
  }
  const model::Reference& reference = combination.reference;
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  sim::JsonObject published;
  published.add(plan.study.headline, plain_number(reference.value))
      .add(model::kChange, plain_number(reference.change))
      .add("words", unless_empty(reference.words));
  sim::JsonObject object;
  object.add("study", plan.study.name)
      .add("metrics", metrics)
      .add("spread", spread)
      .add("basis", basis_name(reference.basis))
      .add("published", published)
      .add("error", unless_empty(combination.error))
      .add("seed", plan.seed)
      .add("runs", plan.runs)
      .add("settings", settings_json(combination.settings));
  return object;
}

}  // namespace walsim::cli
