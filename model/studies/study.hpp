// A study asks what a change costs: it runs the model at real sizes, under a virtual clock.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/function_ref.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

// The group of settings that a profile fills in.
inline constexpr std::string_view kCostSettings = "costs";

struct Metric {
  std::string name;
  double value = 0;
};

using Metrics = std::vector<Metric>;

// One run of a study. It only borrows `settings` and `cancelled`.
struct Trial {
  const sim::Settings& settings;
  std::uint64_t seed;
  sim::FunctionRef<bool()> cancelled;  // is asked now and then
};

struct Measurement {
  Metrics metrics;
  std::string error{};  // why the workload did not get to its end, if the server is to blame
};

// How far a figure can be trusted. Only a predicted one can confirm the model.
enum class Basis : std::uint8_t { counted, fitted, predicted };

// What a thread on pgsql-hackers reports for the same settings.
struct Reference {
  Basis basis = Basis::predicted;
  std::optional<double> value{};   // of the study's headline metric
  std::optional<double> change{};  // in percent of the baseline
  std::string words{};             // where it gives no single number
};

// In a chart, the headline metric's change against the baseline.
inline constexpr std::string_view kChange = "change_percent";

// One part of a study's whole table.
struct Section {
  std::string title;
  std::vector<std::string> sweep;    // each as --set takes it
  std::vector<std::string> columns;  // metrics
  std::vector<std::string> charts{};
  std::optional<double> published_level{};  // a change that is not tied to any one row
};

// What `walsim measure` runs. Add one with sim::Register.
struct Study {
  static constexpr std::string_view kind = "study";
  std::string name;
  std::string summary;
  std::vector<std::string> setting_groups;
  sim::Changes defaults;

  // Throws InputError if the settings do not fit together, before it asks `cancelled`.
  std::function<Measurement(const Trial&)> run;

  std::string headline;  // the metric that is compared with the baseline's
  std::function<void(sim::Settings&)> to_baseline;
  std::function<Reference(const sim::Settings&)> reference;

  // The settings that `reference` tells apart, or that the thread leaves open. A change of any
  // other makes a case that nobody published.
  std::vector<std::string> published_for_any{};

  std::vector<Section> table;  // a sweep of the user's is shown as the first section is
  std::string remarks;
};

}  // namespace walsim::model
