#include "real/scenario/chore.hpp"

#include <fmt/core.h>

#include <regex>
#include <span>

namespace walsim::real {
namespace {

using Words = std::vector<std::string>;

enum class Argument : std::uint8_t { none, size, time, client, word, function };
enum class Place : std::uint8_t { none, any, standby };

struct Form {
  std::string name;
  Argument argument = Argument::none;
  Place place = Place::none;
  Words words{};  // an empty one may be left out
};

const Words kTargets = {"", "wal", "segment", "pg_wal", "data", "control", "slot", "recovery"};

// In the order of Chore::Kind.
const std::vector<Form> kForms = {
    {""},
    {"abort", Argument::size},
    {"checkpoint", Argument::none, Place::any},
    {"slot", Argument::word, Place::none, {"physical", "logical"}},
    {"advance"},
    {"pause"},
    {"sleep", Argument::time},
    {"read"},
    {"stall", Argument::client},
    {"leave", Argument::client},
    {"resume"},
    {"power", Argument::word, Place::any, kTargets},
    {"kill", Argument::word, Place::any, kTargets},
    {"stop", Argument::word, Place::any, Words(kStopModeNames.begin(), kStopModeNames.end())},
    {"failover", Argument::none, Place::standby},
    {"hang", Argument::word, Place::any, kTargets},
    {"fail", Argument::word, Place::any, kTargets},
    {"full", Argument::none, Place::any},
    {"short", Argument::none, Place::any},
    {"trap", Argument::function, Place::any},
    {"release"},
    {"drop", Argument::none, Place::standby},
    {"cut", Argument::none, Place::standby},
    {"lag", Argument::time, Place::standby},
    {"hold", Argument::none, Place::standby},
};

// In the order of Edge.
constexpr std::array<std::string_view, 2> kEdgeNames = {"page", "segment"};

constexpr std::string_view kAnyProcess = "any";

constexpr std::int64_t kLongestSleep = 60'000;
constexpr std::int64_t kMostClients = 1000;
constexpr std::int64_t kFarthestFromEdge = 4096;

model::Size number_from(const sim::SettingType& type, std::string_view text) {
  return static_cast<model::Size>(std::get<std::int64_t>(type.parse(text)));
}

std::optional<properties::Aim> parse_aim(std::string_view text) {
  const std::size_t sign = text.find_first_of("+-");
  const auto* edge = std::ranges::find(kEdgeNames, text.substr(0, sign));
  if (edge == kEdgeNames.end()) return std::nullopt;
  properties::Aim aim{static_cast<properties::Edge>(edge - kEdgeNames.begin())};
  if (sign == std::string_view::npos) return aim;
  aim.beyond = static_cast<std::int64_t>(
      number_from(sim::number(0, kFarthestFromEdge), text.substr(sign + 1)));
  if (text[sign] == '-') aim.beyond = -aim.beyond;
  return aim;
}

// `rest` is empty or begins with the colon.
Chore parse_operation(const std::string& name, std::string_view rest) {
  if (std::ranges::count(model::kActionNames, name) == 0) {
    Words names(model::kActionNames.begin(), model::kActionNames.end());
    for (const Form& form : std::span(kForms).subspan(1)) names.push_back(form.name);
    throw sim::InputError(sim::unknown_name("operation", name, names));
  }
  const auto aim = parse_aim(rest.substr(rest.empty() ? 0 : 1));
  return {.operation =
              model::Operation::parse(aim ? fmt::format("{}:{}", name, properties::kPlainRecord)
                                          : name + std::string(rest)),
          .aim = aim};
}

model::Size parse_argument(const Form& form, std::string_view rest) {
  const std::string_view text = rest.substr(rest.empty() ? 0 : 1);
  if (form.argument == Argument::word) {
    const auto found = std::ranges::find(form.words, text);
    if (found != form.words.end()) return static_cast<model::Size>(found - form.words.begin());
    Words choices = form.words;
    std::erase(choices, "");
    throw sim::InputError(fmt::format("{0} takes one of {1}, as in {0}:{2}", form.name,
                                      sim::join(choices, ", "), choices.front()));
  }
  if ((form.argument == Argument::none) != rest.empty()) {
    throw sim::InputError(rest.empty() ? fmt::format("{0} needs a number, as in {0}:1", form.name)
                                       : fmt::format("{} takes no number", form.name));
  }
  if (form.argument == Argument::time)
    return number_from(sim::time_in(1000, 1, kLongestSleep), text);
  return form.argument == Argument::client ? number_from(sim::number(1, kMostClients), text) : 0;
}

// A function's name keeps its case.
Chore parse_trap(const Form& kind, const std::string& rest) {
  static const std::regex form(R"(:(?:(\w{1,80})/)?([\w.$]{1,200}(?:\+0x[0-9a-f]{1,8})?))");
  std::smatch parts;
  if (!std::regex_match(rest, parts, form))
    throw sim::InputError(
        fmt::format("{0} needs a function, as in {0}:any/XLogWrite or {0}:walwriter/XLogWrite+0x1c",
                    kind.name));
  const std::string process_name = sim::lowercase(parts[1].str());
  return {.place = parts[2], .process_name = process_name == kAnyProcess ? "" : process_name};
}

}  // namespace

Chore Chore::parse(std::string_view word) {
  const std::string lower = sim::lowercase(word);
  const std::size_t at = std::min(lower.find('@'), lower.size());
  const std::size_t colon = std::min(lower.find(':'), at);
  const std::string name = lower.substr(0, colon);
  const std::string_view rest = std::string_view(lower).substr(colon, at - colon);
  const auto form = std::ranges::find(kForms, name, &Form::name);
  const bool is_operation = form == kForms.end() || form == kForms.begin();

  Chore chore = is_operation ? parse_operation(name, rest) : Chore{};
  if (!is_operation) {
    const bool may_have_place = name == "power" || name == "kill";
    if (form->argument == Argument::function ||
        (may_have_place && rest.find('/') != std::string_view::npos)) {
      chore = parse_trap(*form, std::string(word.substr(colon, at - colon)));
    } else {
      chore.number = parse_argument(*form, rest);
    }
    if (form->argument == Argument::size) chore = parse_operation("insert", rest);
    chore.kind = static_cast<Kind>(form - kForms.begin());
  }
  const Place place = is_operation ? Place::none : form->place;
  if (at < lower.size()) {
    if (place == Place::none) throw sim::InputError(name + " takes no @ and node");
    chore.node =
        number_from(sim::number(place == Place::any ? 0 : 1, kMostClients), lower.substr(at + 1));
  } else if (place == Place::standby) {
    throw sim::InputError(fmt::format("{} needs a standby, as in {}@1", name, lower));
  }
  return chore;
}

std::string Chore::text() const {
  const Form& form = kForms.at(static_cast<std::size_t>(kind));
  std::string name = form.name;
  std::string argument;
  if (kind == Kind::operation)
    name = model::kActionNames.at(static_cast<std::size_t>(operation.action));
  if (aim) {
    argument = fmt::format("{}{}", kEdgeNames.at(static_cast<std::size_t>(aim->edge)),
                           aim->beyond != 0 ? fmt::format("{:+}", aim->beyond) : "");
  } else if (kind == Kind::operation) {
    return operation.text();
  } else if (!place.empty()) {
    const std::string who =
        process_name.empty() && is_crash() ? std::string(kAnyProcess) : process_name;
    argument = (who.empty() ? "" : who + "/") + place;
  } else if (form.argument == Argument::word) {
    argument = form.words.at(number);
  } else if (form.argument != Argument::none) {
    argument = std::to_string(form.argument == Argument::size ? operation.bytes : number);
  }
  return name + (argument.empty() ? "" : ":" + argument) + (node ? fmt::format("@{}", *node) : "");
}

}  // namespace walsim::real
