#include "sim/config/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <optional>

namespace walsim::sim {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr double kKilo = 1024;

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "on" || word == "true" || word == "yes" || word == "1") return true;
  if (word == "off" || word == "false" || word == "no" || word == "0") return false;
  return std::nullopt;
}

// A number of `base` units; with a suffix, as many as that amount makes.
double parse_amount(std::string_view text, const std::vector<Unit>& units, double base) {
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc{} || !std::isfinite(amount) || (units.empty() && rest != text.end())) {
    throw InputError(fmt::format("\"{:.80}\" is not a number", text));
  }
  const std::string suffix = lowercase(trim({rest, text.end()}));
  if (suffix.empty()) return amount;
  std::vector<std::string> names;
  for (const Unit& unit : units) {
    if (lowercase(unit.name) == suffix) return amount * unit.size / base;
    names.emplace_back(unit.name);
  }
  throw InputError(fmt::format("\"{:.80}\" has none of the units {}", text, join(names, ", ")));
}

SettingType quantity(std::vector<Unit> units, std::int64_t base, std::int64_t least,
                     std::int64_t most, std::string counted_in) {
  std::string range = fmt::format("{} to {}{}", least, most, counted_in);
  return {[range] { return range; },
          [=, units = std::move(units), counted_in = std::move(counted_in)](std::string_view text) {
            const double amount = parse_amount(trim(text), units, static_cast<double>(base));
            if (amount < static_cast<double>(least) || amount > static_cast<double>(most)) {
              throw InputError(fmt::format("{:.80} is outside the range {}", trim(text), range));
            }
            if (amount != std::round(amount)) {
              throw InputError(fmt::format("{:.80} is no whole number{}", trim(text), counted_in));
            }
            return static_cast<std::int64_t>(amount);
          }};
}

SettingType with_units(const std::vector<Unit>& units, std::int64_t base, std::int64_t least,
                       std::int64_t most) {
  Unit largest = units.front();
  for (const Unit& unit : units) {
    if (unit.size <= static_cast<double>(base)) largest = unit;
  }
  const double multiple = static_cast<double>(base) / largest.size;
  return quantity(units, base, least, most,
                  multiple == 1 ? fmt::format(" (in {})", largest.name)
                                : fmt::format(" (in units of {}{})", multiple, largest.name));
}

}  // namespace

std::string setting_text(const SettingValue& value) {
  if (const bool* on = std::get_if<bool>(&value)) return *on ? "on" : "off";
  if (const auto* amount = std::get_if<std::int64_t>(&value)) return std::to_string(*amount);
  return std::get<std::string>(value);
}

SettingType flag() {
  return {[] { return "on, off"; },
          [](std::string_view text) {
            if (const auto on = parse_flag(text)) return *on;
            throw InputError(fmt::format("\"{:.80}\" is neither on nor off", text));
          }};
}

SettingType number(std::int64_t least, std::int64_t most) {
  return quantity({}, 1, least, most, "");
}

SettingType size_in(std::int64_t unit, std::int64_t least, std::int64_t most) {
  return with_units({{"B", 1},
                     {"kB", kKilo},
                     {"MB", kKilo * kKilo},
                     {"GB", kKilo * kKilo * kKilo},
                     {"TB", kKilo * kKilo * kKilo * kKilo}},
                    unit, least, most);
}

SettingType time_in(std::int64_t unit, std::int64_t least, std::int64_t most) {
  return with_units({{"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"min", 60e6}, {"h", 3600e6}}, unit, least,
                    most);
}

SettingType any_text() {
  return {[] { return "any text"; }, [](std::string_view text) { return std::string(trim(text)); }};
}

SettingType one_of(std::vector<std::string> choices) {
  std::string listed = join(choices, ", ");
  return {[listed = std::move(listed)] { return listed; },
          [choices = std::move(choices)](std::string_view text) {
            const std::string word = lowercase(trim(text));
            const std::optional<bool> on = parse_flag(word);
            for (const std::string& choice : choices) {
              if (choice == word || (on && choice == setting_text(*on))) return choice;
            }
            throw InputError(unknown_name("value", text, choices));
          }};
}

Settings::Settings(const std::vector<std::string>& groups) {
  for (const SettingGroup& group : Registry<SettingGroup>::all()) {
    if (std::find(groups.begin(), groups.end(), group.name) == groups.end()) continue;
    takes_any_name_ |= group.takes_any_name;
    for (const Setting& setting : group.settings) {
      entries_[setting.name] = {&setting, setting.type.parse(setting.default_text)};
    }
  }
}

void Settings::set(std::string_view name, std::string_view text) {
  const std::string key = lowercase(trim(name));
  if (takes_any_name_ && !has(key)) {
    const Setting& other = *others_.emplace_back(new Setting{key, "", any_text(), ""});
    entries_[other.name] = {&other, ""};
  }
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    std::vector<std::string> known;
    for (const auto& entry : entries_) known.emplace_back(entry.first);
    throw InputError(unknown_name("setting", name, known));
  }
  try {
    found->second.value = found->second.setting->type.parse(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", found->first, error.what()));
  }
}

bool Settings::flag(std::string_view name) const { return std::get<bool>(entries_.at(name).value); }

std::int64_t Settings::number(std::string_view name) const {
  return std::get<std::int64_t>(entries_.at(name).value);
}

std::size_t Settings::count(std::string_view name) const {
  return static_cast<std::size_t>(number(name));
}

const std::string& Settings::text(std::string_view name) const {
  return std::get<std::string>(entries_.at(name).value);
}

}  // namespace walsim::sim
