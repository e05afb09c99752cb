#include "real/scenario/chore.hpp"

#include <fmt/core.h>

namespace walsim::real {
namespace {

// In the order of Chore::Kind, from the second on, and of Edge.
constexpr std::array<std::string_view, 7> kChoreNames = {"checkpoint", "pause", "read", "resume",
                                                         "sleep",      "stall", "leave"};
constexpr std::array<std::string_view, 2> kEdgeNames = {"page", "segment"};

constexpr std::int64_t kLongestSleep = 60'000;
constexpr std::int64_t kMostClients = 1000;
constexpr std::int64_t kFarthestFromEdge = 4096;

std::int64_t number_from(const sim::SettingType& type, std::string_view text) {
  return std::get<std::int64_t>(type.parse(text));
}

std::optional<properties::Aim> parse_aim(std::string_view text) {
  const std::size_t sign = text.find_first_of("+-");
  const auto* edge = std::ranges::find(kEdgeNames, text.substr(0, sign));
  if (edge == kEdgeNames.end()) return std::nullopt;
  properties::Aim aim{static_cast<properties::Edge>(edge - kEdgeNames.begin())};
  if (sign == std::string_view::npos) return aim;
  aim.beyond = number_from(sim::number(0, kFarthestFromEdge), text.substr(sign + 1));
  if (text[sign] == '-') aim.beyond = -aim.beyond;
  return aim;
}

Chore parse_operation(const std::string& name, const std::string& word) {
  if (std::ranges::count(model::kActionNames, name) == 0) {
    std::vector<std::string> names(model::kActionNames.begin(), model::kActionNames.end());
    names.insert(names.end(), kChoreNames.begin(), kChoreNames.end());
    throw sim::InputError(sim::unknown_name("operation", name, names));
  }
  const auto aim = parse_aim(std::string_view(word).substr(std::min(name.size() + 1, word.size())));
  return {.operation = model::Operation::parse(
              aim ? fmt::format("{}:{}", name, properties::kPlainRecord) : word),
          .aim = aim};
}

}  // namespace

Chore Chore::parse(std::string_view word) {
  const std::string lower = sim::lowercase(word);
  const std::size_t colon = lower.find(':');
  const std::string name = lower.substr(0, colon);
  const auto* known = std::ranges::find(kChoreNames, name);
  if (known == kChoreNames.end()) return parse_operation(name, lower);

  Chore chore{static_cast<Kind>(known - kChoreNames.begin() + 1)};
  const bool has_number = chore.kind >= Kind::sleep;
  if (has_number != (colon != std::string::npos)) {
    throw sim::InputError(has_number ? fmt::format("{0} needs a number, as in {0}:1", name)
                                     : fmt::format("{} takes no number", name));
  }
  if (!has_number) return chore;
  const sim::SettingType type = chore.kind == Kind::sleep ? sim::time_in(1000, 1, kLongestSleep)
                                                          : sim::number(1, kMostClients);
  chore.number = static_cast<model::Size>(number_from(type, word.substr(colon + 1)));
  return chore;
}

std::string Chore::text() const {
  if (kind != Kind::operation) {
    const std::string_view name = kChoreNames.at(static_cast<std::size_t>(kind) - 1);
    return kind >= Kind::sleep ? fmt::format("{}:{}", name, number) : std::string(name);
  }
  if (!aim) return operation.text();
  return fmt::format("{}:{}{}", model::kActionNames.at(static_cast<std::size_t>(operation.action)),
                     kEdgeNames.at(static_cast<std::size_t>(aim->edge)),
                     aim->beyond != 0 ? fmt::format("{:+}", aim->beyond) : "");
}

}  // namespace walsim::real
