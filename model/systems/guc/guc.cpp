#include "model/systems/guc/guc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "model/systems/guc/guc_tables.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace guc {
namespace {

using sim::InputError;
using sim::Settings;

// A user's patch may bring a setting, such as wal_level, that the model then has a use for.
bool goes_by_the_table(const Parameter& parameter, const Settings& settings) {
  return parameter.stands_for == parameter.name || !settings.has(parameter.name);
}

// The model's own spellings, such as max_wal_senders = auto.
std::optional<std::string> as_the_model_reads(const Parameter& parameter, const Settings& settings,
                                              const std::string& text) {
  if (!settings.has(parameter.name)) return std::nullopt;
  try {
    return sim::setting_text(settings.entries().at(parameter.name).setting->type.parse(text));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// False if the model has no use for it.
bool hand_to_model(const Parameter& parameter, const Use& use, Settings& settings) {
  if (!settings.has(parameter.stands_for)) return false;
  const auto value = parameter.convert ? parameter.convert(use) : use.value;
  const sim::Setting& setting = *settings.entries().at(parameter.stands_for).setting;
  settings.set(setting.name, value.value_or(setting.default_text));
  return value.has_value();
}

void take(const Parameter& parameter, const GivenSettings& given, Settings& settings,
          SettingsTaken& taken) {
  const std::string name(parameter.name);
  const std::string& text = given.at(name);
  const std::optional<std::string> own = as_the_model_reads(parameter, settings, text);
  const Use use{settings, given, own ? *own : parameter.parse(text)};
  const bool used = hand_to_model(parameter, use, settings);
  if (used) {
    taken.chosen.emplace(parameter.stands_for);
  } else {
    taken.ignored.insert(name);
  }
  if (used && name == "wal_buffers" && use.value == "-1") taken.ignored.erase("shared_buffers");

  const auto caveat = std::ranges::find_if(parameter.caveats,
                                           [&](const Caveat& each) { return each.applies(use); });
  const bool plain = text.find_first_of(" ,") == std::string::npos;
  const std::string typed = fmt::format("{0}={1}{2:.80}{1}", name, plain ? "" : "'", text);
  if (caveat != parameter.caveats.end()) {
    taken.caveats.push_back(fmt::format("{} is not modelled: {}", typed, caveat->instead));
  } else if (used && !own && parameter.unit &&
             exact_amount(text, *parameter.unit) != static_cast<double>(use.number())) {
    taken.caveats.push_back(fmt::format("{} is rounded to {}, as a server does", typed, use.value));
  }
}

// A server with segments too large for the default limits gets them from initdb.
void fit_wal_sizes(const GivenSettings& given, Settings& settings, SettingsTaken& taken) {
  constexpr std::int64_t kPagesInMegabyte = 1024 * 1024 / XLOG_BLCKSZ;
  if (!given.contains("wal_segment_size")) return;
  for (const auto& [name, segments] : {std::pair{"min_wal_size", 5}, {"max_wal_size", 64}}) {
    if (given.contains(name) || !settings.has(name)) continue;
    const std::int64_t pages = settings.number("segment_pages");
    if (settings.number(name) * kPagesInMegabyte >= 2 * pages) continue;
    settings.set(name, std::to_string(segments * pages / kPagesInMegabyte));
    taken.chosen.insert(name);
  }
}

SettingsTaken take_all(const GivenSettings& given, Settings& settings) {
  SettingsTaken taken;
  for (const Parameter& parameter : parameters()) {
    if (!given.contains(std::string(parameter.name))) continue;
    try {
      take(parameter, given, settings, taken);
    } catch (const InputError& error) {
      const std::string prefix = fmt::format("{}: ", parameter.name);
      if (std::string_view(error.what()).starts_with(prefix)) throw;
      throw InputError(prefix + error.what());
    }
  }
  fit_wal_sizes(given, settings, taken);
  return taken;
}

[[noreturn]] void refuse_name(const std::string& name, const Settings& settings) {
  std::vector<std::string> models;
  for (const sim::Model& model : sim::Registry<sim::Model>::all()) {
    if (Settings(model.setting_groups).has(name)) models.push_back(model.name);
  }
  if (!models.empty()) {
    throw InputError(fmt::format("unknown setting \"{}\" here; it is for the model {}", name,
                                 sim::join(models, " or ")));
  }
  std::vector<std::string> known;
  for (const auto& entry : settings.entries()) known.emplace_back(entry.first);
  const std::string among_own = sim::unknown_name("setting", name, known);
  for (const Parameter& parameter : parameters()) known.emplace_back(parameter.name);
  const std::string among_all = sim::unknown_name("setting", name, known);
  // If no name is near, a small model lists its few settings.
  throw InputError(among_all.ends_with('?') ? among_all : among_own);
}

}  // namespace
}  // namespace guc

SettingsTaken SetConfigOption(sim::Settings& settings, GivenSettings& given, std::string_view name,
                              std::string_view text) {
  const std::string key = sim::lowercase(sim::trim(name));
  const std::vector<guc::Parameter>& table = guc::parameters();
  const auto parameter = std::ranges::find(table, key, &guc::Parameter::name);
  const bool is_own = parameter == table.end() || !guc::goes_by_the_table(*parameter, settings);
  sim::Settings new_settings = settings;
  GivenSettings new_given = given;
  if (is_own) {
    if (!settings.has(key)) guc::refuse_name(key, settings);
    new_settings.set(key, text);
    for (const guc::Parameter& each : table) {
      if (each.stands_for == key) new_given.erase(std::string(each.name));
    }
  } else {
    new_given[key] = sim::trim(text);
  }
  SettingsTaken taken = guc::take_all(new_given, new_settings);
  if (is_own) taken.chosen.insert(key);
  settings = std::move(new_settings);
  given = std::move(new_given);
  return taken;
}

bool is_postgres_setting(std::string_view name) {
  return std::ranges::count(guc::parameters(), sim::lowercase(name), &guc::Parameter::name) > 0;
}

std::string as_a_server_reads(std::string_view name, const std::string& text) {
  constexpr int kOctal = 8;
  constexpr double kFewestBuffers = 4;
  const auto parameter = std::ranges::find(guc::parameters(), name, &guc::Parameter::name);
  if (parameter == guc::parameters().end() || !parameter->unit) return text;
  std::string value = text;
  char* rest = nullptr;
  const long long octal = std::strtoll(text.c_str(), &rest, kOctal);
  if (text.starts_with('0') && std::strpbrk(rest, "0123456789.xX") == nullptr)
    value = std::to_string(octal) + rest;
  try {
    const double amount = guc::exact_amount(value, *parameter->unit);
    return name == "wal_buffers" && amount >= 0 && amount < kFewestBuffers ? "4" : value;
  } catch (const sim::InputError&) {
    return text;  // for the caller's parser to refuse
  }
}

}  // namespace walsim::model
