#include "cli/measure/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/input/built_in.hpp"
#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"
#include "cli/options.hpp"
#include "cli/run/sweep.hpp"

namespace walsim::cli {
namespace {

// The one cost that scenarios know too.
constexpr std::string_view kNetworkDelay = "network_delay";

// Checks every cost in `table`, but sets only those that `settings` has.
void apply_costs(sim::Settings& settings, const Toml& table,
                 const std::vector<std::string>& other_keys, Problems& problems) {
  sim::Settings checked({std::string(model::kCostSettings), "standby"});
  const sim::Settings costs({std::string(model::kCostSettings)});
  std::vector<std::string> names = other_keys;
  names.emplace_back(kNetworkDelay);
  for (const auto& entry : costs.entries()) names.emplace_back(entry.first);
  table.allow_only(names, problems);

  for (const Toml& cost : table.children) {
    const std::string name = sim::lowercase(cost.key);
    if (name != kNetworkDelay && !costs.has(name)) continue;
    problems.attempt([&] {
      const std::string& value = cost.text();
      at_place(cost.place, [&] { (settings.has(name) ? settings : checked).set(name, value); });
    });
  }
}

// A table that is named after a study holds the costs that are for that study alone.
void apply_profile(sim::Settings& settings, const model::Study& study, std::string_view text,
                   const std::string& path) {
  Problems problems;
  const Toml profile = Toml::parse(text, path, problems);
  const std::vector<std::string> studies = sim::Registry<model::Study>::names();
  apply_costs(settings, profile, studies, problems);
  for (const std::string& name : studies) {
    Toml table;
    table.kind = Toml::Kind::table;
    problems.attempt([&] { table.children = profile.table(name); });
    sim::Settings of_another(std::vector<std::string>{});
    apply_costs(name == study.name ? settings : of_another, table, {}, problems);
  }
  problems.refuse_if_any();
}

// Builds the system, and stops before its first step.
void validate(const model::Study& study, const Combination& combination) {
  const auto at_once = [] { return true; };
  at_place(combination.title, [&] { study.run({combination.settings, 0, at_once}); });
}

// No thread states its machine, so costs do not make another case. Nor does the length of a run.
bool is_published_case(const model::Study& study, const sim::Settings& defaults,
                       const sim::Settings& settings) {
  const sim::Settings costs({std::string(model::kCostSettings)});
  return std::ranges::all_of(settings.entries(), [&](const auto& entry) {
    const std::string_view name = entry.first;
    return entry.second.value == defaults.entries().at(name).value || costs.has(name) ||
           name == kNetworkDelay || name == "transactions" ||
           std::ranges::count(study.published_for_any, name) > 0;
  });
}

model::Reference reference_for(const model::Study& study, const sim::Settings& defaults,
                               const sim::Settings& settings) {
  model::Reference reference = study.reference(settings);
  if (is_published_case(study, defaults, settings)) return reference;
  // Nothing was fitted to a figure that does not exist.
  return {reference.basis == model::Basis::fitted ? model::Basis::predicted : reference.basis};
}

std::size_t place_of(Plan& plan, const sim::Settings& base,
                     const std::vector<Assignment>& changes) {
  sim::Settings settings = base;
  model::GivenSettings given;
  model::SettingsTaken taken;
  std::vector<std::string> words;
  for (const Assignment& each : changes) {
    at_place(each.place,
             [&] { taken = model::SetConfigOption(settings, given, each.name, each.value); });
    words.push_back(fmt::format("{}={}", each.name, sim::trim(each.value)));
  }
  plan.ignored.merge(taken.ignored);
  plan.caveats.insert(taken.caveats.begin(), taken.caveats.end());
  if (const auto known = plan.find(settings)) return *known;
  model::Reference reference = reference_for(plan.study, base, settings);
  plan.combinations.push_back({std::move(settings), std::move(given),
                               plan.study.name + " with " + sim::join(words, ", "),
                               std::move(reference)});
  validate(plan.study, plan.combinations.back());
  return plan.combinations.size() - 1;
}

void add_sweep(Plan& plan, const sim::Settings& base, model::Section section) {
  const auto all = combinations({.operands = {}, .options = {{kSet.name, section.sweep}}});
  Sweep sweep{std::move(section)};
  for (const auto& changes : all) sweep.rows.push_back({{}, place_of(plan, base, changes)});
  for (std::size_t axis = 0; axis < all.front().size(); ++axis) {
    const auto differs = [&](const auto& each) { return each[axis].value != all[0][axis].value; };
    if (std::none_of(all.begin(), all.end(), differs)) continue;
    sweep.axes.push_back(all.front()[axis].name);
    for (std::size_t row = 0; row < all.size(); ++row) {
      const std::string_view value = sim::trim(all[row][axis].value);
      sweep.rows[row].values.emplace_back(value.empty() ? "''" : value);
    }
  }
  plan.sweeps.push_back(std::move(sweep));
}

}  // namespace

const Figure* Combination::figure(std::string_view name) const {
  const auto found = std::find_if(figures.begin(), figures.end(),
                                  [&](const Figure& each) { return each.name == name; });
  return found == figures.end() ? nullptr : &*found;
}

sim::SettingValue Combination::value_of(const std::string& name) const {
  if (settings.has(name)) return settings.entries().at(name).value;
  return given.contains(name) ? given.at(name) : "";
}

std::optional<std::size_t> Plan::find(const sim::Settings& settings) const {
  const auto same = [](const auto& a, const auto& b) { return a.second.value == b.second.value; };
  for (std::size_t place = 0; place < combinations.size(); ++place) {
    const auto& entries = combinations[place].settings.entries();
    if (std::equal(entries.begin(), entries.end(), settings.entries().begin(), same)) return place;
  }
  return std::nullopt;
}

sim::Settings study_settings(const model::Study& study, const std::optional<std::string>& profile) {
  sim::Settings settings(study.setting_groups);
  for (const auto& [name, value] : study.defaults) settings.set(name, value);
  apply_profile(settings, study, sim::Registry<ProfileFile>::named("default").text,
                "the default profile");
  if (profile) apply_profile(settings, study, read_text_file(*profile, kLargestScenario), *profile);
  return settings;
}

void add_sweeps(Plan& plan, const sim::Settings& base, const Arguments& arguments) {
  if (!arguments.has(kSet)) {
    for (const model::Section& section : plan.study.table) add_sweep(plan, base, section);
    return;
  }
  const std::vector<std::string> asked = arguments.values(kSet);
  add_sweep(plan, base,
            {sim::join(asked, ", "),
             asked,
             plan.study.table.front().columns,
             {plan.study.headline, std::string(model::kChange)}});
}

}  // namespace walsim::cli
