#include "model/systems/guc/guc_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "sim/config/settings.hpp"

namespace walsim::model::guc {
namespace {

using sim::InputError;

constexpr std::int64_t kLargestUnit = std::int64_t{1} << 40U;
constexpr double kMicrosecondsInDay = 86'400e6;

double size_of_suffix(const std::string& suffix, Unit unit, std::string_view text) {
  const bool is_time = unit.of == Unit::Of::microseconds;
  if (is_time && suffix == "d") return kMicrosecondsInDay;
  if (std::ranges::all_of(suffix, [](unsigned char c) { return std::isalpha(c) != 0; })) {
    try {
      const sim::SettingType type = (is_time ? sim::time_in : sim::size_in)(1, 1, kLargestUnit);
      return static_cast<double>(std::get<std::int64_t>(type.parse("1" + suffix)));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it quotes the wrong text
    }
  }
  throw InputError(fmt::format("\"{:.80}\" has none of the units {}", text,
                               is_time ? "us, ms, s, min, h, d" : "B, kB, MB, GB, TB"));
}

// A name in double quotes may hold any sign, so each becomes one plain letter.
std::string without_quoted_names(std::string_view text) {
  std::string plain;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') quoted = !quoted;
    if (!quoted) plain += c == '"' ? 's' : c;
  }
  return quoted ? "\"" : plain;
}

}  // namespace

double exact_amount(const std::string& text, Unit unit) {
  char* rest = nullptr;
  const double amount = std::strtod(text.c_str(), &rest);
  const std::string suffix = sim::lowercase(sim::trim(rest));
  if (rest == text.c_str() || !std::isfinite(amount) ||
      (unit.of == Unit::Of::things && !suffix.empty())) {
    throw InputError(fmt::format("\"{:.80}\" is not a number", text));
  }
  return suffix.empty() ? amount : amount * size_of_suffix(suffix, unit, text) / unit.size;
}

std::string on_or_off(const std::string& text) {
  const std::string word = sim::lowercase(text);
  const auto begins = [&](std::string_view whole) {
    return !word.empty() && whole.starts_with(word);
  };
  if (begins("true") || begins("yes")) return "on";
  if (begins("false") || begins("no") || word == "of") return "off";
  return sim::setting_text(sim::flag().parse(text));
}

StandbyNames standby_names(const std::string& text) {
  if (text.empty()) return {};
  const auto malformed = [&] {
    return InputError(fmt::format(
        "\"{:.80}\" is neither a list of names nor of the form ANY 1 (NAME, ...)", text));
  };
  const std::string plain = sim::lowercase(without_quoted_names(text));
  std::string_view list = plain;
  std::int64_t awaited = 1;
  if (const std::size_t open = list.find('('); open != std::string_view::npos) {
    std::string_view number = list.substr(0, open);
    for (const std::string_view method : {"first ", "any "}) {
      if (number.starts_with(method)) number.remove_prefix(method.size());
    }
    if (!list.ends_with(')') || number.find_first_not_of("0123456789 ") != std::string_view::npos) {
      throw malformed();
    }
    awaited = std::get<std::int64_t>(sim::number(1, kLargestInt).parse(number));
    list = list.substr(open + 1, list.size() - open - 2);
  }
  const std::vector<std::string_view> names = sim::split(list, ",");
  for (const std::string_view name : names) {
    if (name.empty() || name.find_first_of(" \t()\"") != std::string_view::npos) throw malformed();
  }
  return {static_cast<std::size_t>(awaited), names.size()};
}

}  // namespace walsim::model::guc
