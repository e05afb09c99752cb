#include "model/systems/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/config/settings.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMostOperations = 1'000'000;
constexpr std::int64_t kLargestRecord = std::int64_t{256} * 1024 * 1024;

// In the order of Action.
constexpr std::array<std::string_view, 5> kActionNames{"insert", "commit", "async", "flush",
                                                       "switch"};

bool has_size(Action action) { return action != Action::flush && action != Action::switch_segment; }

Size parse_number(const sim::SettingType& type, std::string_view text) {
  return static_cast<Size>(std::get<std::int64_t>(type.parse(text)));
}

Operation parse_operation(std::string_view word) {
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

std::string operation_text(const Operation& operation, std::size_t repeats) {
  return fmt::format("{}{}{}", repeats > 1 ? fmt::format("{}*", repeats) : "",
                     kActionNames.at(static_cast<std::size_t>(operation.action)),
                     has_size(operation.action) ? fmt::format(":{}", operation.bytes) : "");
}

}  // namespace

std::vector<Operations> parse_workload(std::string_view text) {
  static const sim::SettingType repeat_count = sim::number(1, kMostOperations);
  std::vector<Operations> lists;
  Size total = 0;
  for (const std::string_view part : sim::split(text, "|")) {
    Operations& list = lists.emplace_back();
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
      list.insert(list.end(), repeats, parse_operation(word));
    }
  }
  return lists;
}

std::string workload_text(const std::vector<Operations>& lists) {
  std::vector<std::string> parts;
  for (const Operations& list : lists) {
    std::vector<std::string> words;
    for (auto run = list.begin(); run != list.end();) {
      const auto end = std::find_if(run, list.end(), [&](const auto& op) { return op != *run; });
      words.push_back(operation_text(*run, static_cast<std::size_t>(end - run)));
      run = end;
    }
    parts.push_back(sim::join(words, " "));
  }
  return sim::join(parts, " | ");
}

sim::SettingType workload_type() {
  return {[] { return "insert:SIZE, commit:SIZE, async:SIZE, flush, switch; N* repeats one"; },
          [](std::string_view text) { return workload_text(parse_workload(text)); }};
}

std::vector<Operations> deal(std::vector<Operations> lists, Size inserters) {
  if (lists.size() == inserters) return lists;
  if (lists.size() != 1) {
    throw sim::InputError(fmt::format(
        "workload has {} lists between bars, but inserters is {}; give one list, or one each",
        lists.size(), inserters));
  }
  std::vector<Operations> hands(inserters);
  for (Size i = 0; i < lists.front().size(); ++i) hands[i % inserters].push_back(lists.front()[i]);
  return hands;
}

}  // namespace walsim::model
