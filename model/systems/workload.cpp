#include "model/systems/workload.hpp"

#include <fmt/core.h>

namespace walsim::model {
namespace {

constexpr std::int64_t kMostOperations = 1'000'000;

bool has_size(Action action) { return action != Action::flush && action != Action::switch_segment; }

Size parse_number(const sim::SettingType& type, std::string_view text) {
  return static_cast<Size>(std::get<std::int64_t>(type.parse(text)));
}

}  // namespace

Operation Operation::parse(std::string_view word) {
  static const sim::SettingType record_size = sim::size_in(1, SizeOfXLogRecord, kLargestRecord);
  const std::size_t colon = word.find(':');
  const std::string name = sim::lowercase(word.substr(0, colon));
  const auto* known = std::find(kActionNames.begin(), kActionNames.end(), name);
  if (known == kActionNames.end()) {
    throw sim::InputError(
        sim::unknown_name("operation", name, {kActionNames.begin(), kActionNames.end()}));
  }
  const auto action = static_cast<Action>(known - kActionNames.begin());
  if (has_size(action) != (colon != std::string_view::npos)) {
    throw sim::InputError(has_size(action)
                              ? fmt::format("{0} needs a record size, as in {0}:100", name)
                              : fmt::format("{} takes no size", name));
  }
  return {action, has_size(action) ? parse_number(record_size, word.substr(colon + 1)) : 0};
}

std::string Operation::text() const {
  return fmt::format("{}{}", kActionNames.at(static_cast<std::size_t>(action)),
                     has_size(action) ? fmt::format(":{}", bytes) : "");
}

void read_workload(std::string_view text,
                   sim::FunctionRef<void(std::string_view word, Size repeats)> take) {
  static const sim::SettingType repeat_count = sim::number(1, kMostOperations);
  Size total = 0;
  bool is_first = true;
  for (const std::string_view part : sim::split(text, "|")) {
    if (!std::exchange(is_first, false)) take("", 0);
    for (std::string_view word : sim::split(part, " \t\r\n,;")) {
      if (word.empty()) continue;
      const std::size_t star = word.find('*');
      const bool repeated = star != std::string_view::npos;
      const Size repeats = repeated ? parse_number(repeat_count, word.substr(0, star)) : 1;
      if (repeated) word.remove_prefix(star + 1);
      total += repeats;
      if (total > kMostOperations) {
        throw sim::InputError(fmt::format("more than {} operations", kMostOperations));
      }
      take(word.empty() ? "*" : word, repeats);
    }
  }
}

sim::SettingType workload_type() {
  return {[] { return "insert:SIZE, commit:SIZE, async:SIZE, flush, switch; N* repeats one"; },
          [](std::string_view text) { return workload_text(parse_workload(text)); }};
}

Operations all_operations(std::string_view text) {
  Operations all;
  for (const Operations& list : parse_workload(text))
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

void check_list_count(Size lists, Size inserters) {
  if (lists == 1 || lists == inserters) return;
  throw sim::InputError(fmt::format(
      "workload has {} lists between bars, but inserters is {}; give one list, or one each", lists,
      inserters));
}

}  // namespace walsim::model
