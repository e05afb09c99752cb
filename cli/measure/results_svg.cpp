// Which figures of a sweep go where in its charts.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/measure/chart.hpp"
#include "cli/measure/results.hpp"

namespace walsim::cli {
namespace {

// The setting with the most values runs along the x axis, and of equals the last.
std::size_t longest_axis(const Sweep& sweep) {
  std::size_t longest = 0;
  std::size_t most_values = 0;
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    std::set<std::string> values;
    for (const Sweep::Row& row : sweep.rows) values.insert(row.values[axis]);
    if (values.size() < most_values) continue;
    longest = axis;
    most_values = values.size();
  }
  return longest;
}

template <class Item>
std::size_t index_by_label(std::vector<Item>& items, Item item) {
  const auto found = std::find_if(items.begin(), items.end(),
                                  [&](const Item& each) { return each.label == item.label; });
  if (found != items.end()) return static_cast<std::size_t>(found - items.begin());
  items.push_back(std::move(item));
  return items.size() - 1;
}

Chart::Place chart_place(const Sweep& sweep, const Sweep::Row& row, const Combination& each) {
  if (sweep.axes.empty()) return {};
  const std::size_t axis = longest_axis(sweep);
  const sim::SettingValue value = each.value_of(sweep.axes[axis]);
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number == nullptr) return {row.values[axis], std::nullopt};
  return {row.values[axis], static_cast<double>(*number)};
}

std::string series_label(const Sweep& sweep, const Sweep::Row& row, std::size_t x_axis) {
  std::vector<std::string> words;
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    if (axis != x_axis) words.push_back(sweep.axes[axis] + "=" + row.values[axis]);
  }
  return words.empty() ? "simulated" : sim::join(words, ", ");
}

Chart chart_of(const Plan& plan, const Sweep& sweep, const std::string& metric) {
  const bool is_change = metric == model::kChange;
  const std::size_t x_axis = longest_axis(sweep);
  Chart chart{sweep.section.title, sweep.axes.empty() ? "" : sweep.axes[x_axis],
              is_change ? fmt::format("change in {} (%)", plan.study.headline) : metric};
  if (is_change) chart.published_level = sweep.section.published_level;
  for (const Sweep::Row& row : sweep.rows) {
    const Combination& each = plan.combinations[row.combination];
    const std::size_t series = index_by_label(chart.series, {series_label(sweep, row, x_axis)});
    const Figure* figure = each.figure(metric);
    if (figure == nullptr) continue;
    std::optional<double> published;
    if (is_change) published = each.reference.change;
    if (metric == plan.study.headline) published = each.reference.value;
    const std::size_t place = index_by_label(chart.places, chart_place(sweep, row, each));
    if (published) chart.series[series].remark = basis_name(each.reference.basis);
    chart.series[series].points.push_back(
        {place, figure->mean, figure->least, figure->most, published});
  }
  return chart;
}

}  // namespace

std::string results_svg(const Plan& plan) {
  std::vector<Chart> charts;
  for (const Sweep& sweep : plan.sweeps) {
    for (const std::string& metric : sweep.section.charts) {
      Chart chart = chart_of(plan, sweep, metric);
      if (!chart.places.empty()) charts.push_back(std::move(chart));
    }
  }
  return charts_svg(plan.study.summary, charts);
}

}  // namespace walsim::cli
