// PostgreSQL's settings, and what each means to the model.
#pragma once

#include <functional>
#include <optional>

#include "model/systems/guc/guc.hpp"
#include "model/systems/guc/guc_values.hpp"

namespace walsim::model::guc {

// One parameter's value, in its plainest spelling, among the other settings.
struct Use {
  [[nodiscard]] std::int64_t number() const { return std::stoll(value); }
  [[nodiscard]] bool is_above_zero(std::string_view name) const {
    return settings.has(name) && settings.number(name) > 0;
  }

  const sim::Settings& settings;
  const GivenSettings& given;
  std::string value;
};

using Condition = std::function<bool(const Use&)>;

// Nothing, if the model's setting cannot take it as things stand.
using Conversion = std::function<std::optional<std::string>(const Use&)>;

// Values that the model cannot express, and what it does instead.
struct Caveat {
  Condition applies;
  std::string_view instead;
};

// One of PostgreSQL's settings. Unless it stands for one of the model's, it is checked and ignored.
struct Parameter {
  // Makes it stand for a setting of the model.
  [[nodiscard]] Parameter as(std::string_view setting, Conversion conversion = {}) const {
    Parameter result = *this;
    result.stands_for = setting;
    result.convert = std::move(conversion);
    return result;
  }
  [[nodiscard]] Parameter as_itself(Conversion conversion = {}) const {
    return as(name, std::move(conversion));
  }

  // Says what the model does `instead`. Of several that apply, the first is said.
  [[nodiscard]] Parameter unless(Condition applies, std::string_view instead) const {
    Parameter result = *this;
    result.caveats.push_back({std::move(applies), instead});
    return result;
  }

  std::string_view name;
  std::function<std::string(const std::string&)> parse;  // gives Use::value, or throws InputError
  std::optional<Unit> unit{};
  std::string_view stands_for{};
  Conversion convert{};
  std::vector<Caveat> caveats{};
};

// They are applied in this order, so each comes after those that it depends on.
const std::vector<Parameter>& parameters();

}  // namespace walsim::model::guc
