// Varying a model's settings from run to run, and making them simpler after a failure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/config/experiment.hpp"

namespace walsim::sim {

using SettingNames = std::set<std::string>;

// An experiment of which only some settings may change.
class Draft {
 public:
  // `open` must outlive it.
  Draft(Experiment experiment, const SettingNames& open)
      : experiment_(std::move(experiment)), open_(&open) {}

  [[nodiscard]] const Experiment& experiment() const { return experiment_; }
  [[nodiscard]] const Settings& settings() const { return experiment_.settings; }
  [[nodiscard]] bool is_open(const std::string& name) const { return open_->contains(name); }

  // These leave a setting that is not open as it is.
  void set(const std::string& name, const std::string& text) {
    if (is_open(name)) experiment_.settings.set(name, text);
  }
  void set(const std::string& name, std::uint64_t number) { set(name, std::to_string(number)); }

 private:
  Experiment experiment_;
  const SettingNames* open_;
};

// The draft with these changes, unless one is not open or none makes a difference.
std::optional<Draft> changed(const Draft& draft, const Changes& changes);

// Makes the changes to the draft if they are allowed and the failure survives them, and says so.
using Offer = FunctionRef<bool(const Changes&)>;

// A model may have several generators, which are applied in order of name. Settings that turn out
// not to fit together are drawn again.
struct Generator {
  static constexpr std::string_view kind = "generator";
  std::string name;
  std::string model;
  std::vector<std::string> varies;

  // The same seed must give the same settings everywhere. Several threads call it at once.
  std::function<void(Draft&, std::uint64_t seed)> generate;

  // Offers simpler settings, and must never offer a way back. It is called until none is taken.
  std::function<void(const Draft&, Offer)> simplify;
};

std::vector<const Generator*> generators_of(const Model& model);

// Lets each of them offer simpler settings, and says whether any was taken.
bool offer_simpler(const Draft& draft, Offer offer);

// All that the model's generators vary, but for `fixed`.
SettingNames open_settings(const Model& model, const SettingNames& fixed);

}  // namespace walsim::sim
