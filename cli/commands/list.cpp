#include <fmt/core.h>

#include <array>

#include "cli/confirm/finding.hpp"
#include "cli/input/bug.hpp"
#include "cli/input/built_in.hpp"
#include "cli/measure/plan.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/report.hpp"
#include "cli/source/errors.hpp"
#include "cli/source/functions.hpp"
#include "cli/source/reach.hpp"
#include "model/patches/read_paths.hpp"
#include "sim/process/memory/memory.hpp"

namespace walsim::cli {
namespace {

using sim::JsonObject;
using sim::Registry;

struct Item {
  std::string name;
  std::string summary;
  JsonObject fields{};    // besides those two
  std::string detail{};   // follows the summary in a listing
  std::string file{};     // is printed when the item is asked for by name
  std::string entry{};    // stands for it in a listing, if a row cannot
  std::string heading{};  // that it is listed under
};

std::vector<Item> scenarios() {
  std::vector<Item> items;
  for (const ScenarioFile& file : Registry<ScenarioFile>::all()) {
    const Scenario scenario = load_scenario(file.name);
    Item& item = items.emplace_back(Item{file.name, scenario.question});
    item.file = file.text;
    item.fields.add("model", scenario.experiment.model->name)
        .add("properties", scenario.experiment.properties)
        .add("must_happen", scenario.experiment.goals)
        .add("settings", settings_json(scenario.experiment.settings));
  }
  return items;
}

std::vector<Item> bugs() {
  std::vector<Item> items;
  for (const BugFile& file : Registry<BugFile>::all()) {
    const Bug bug = load_bug(file.name);
    Item& item = items.emplace_back(Item{bug.id, bug.summary});
    item.file = file.text;
    item.fields.add("id", bug.id)
        .add("scenario", bug.scenario)
        .add("property", bug.property)
        .add("commits", bug.commits);
  }
  return items;
}

std::vector<Item> findings() {
  std::vector<Item> items;
  for (const FindingFile& file : Registry<FindingFile>::all()) {
    items.push_back(
        {.name = file.name, .summary = load_finding(file.name).summary, .file = file.text});
  }
  return items;
}

std::vector<Item> studies() {
  std::vector<Item> items;
  for (const model::Study& study : Registry<model::Study>::all()) {
    Item& item = items.emplace_back(Item{study.name, study.summary});
    item.fields.add("settings", settings_json(study_settings(study, std::nullopt)));
  }
  return items;
}

std::vector<Item> profiles() {
  std::vector<Item> items;
  for (const ProfileFile& file : Registry<ProfileFile>::all()) {
    items.push_back({.name = file.name, .summary = "Costs for measure", .file = file.text});
  }
  return items;
}

// A user's patch may give any model a use for its setting.
bool heeds(const sim::Model& model, const sim::SettingGroup& group, const std::string& setting) {
  if (group.name == sim::kMemorySettings) return !model.validate;
  if (std::ranges::count(model.setting_groups, group.name) == 0) return false;
  return model.heeded.empty() || group.name != model.setting_groups.front() ||
         setting.starts_with("my") || std::ranges::count(model.heeded, setting) > 0;
}

Item setting_item(const sim::Setting& setting, const sim::SettingGroup& group) {
  std::vector<std::string> models;
  for (const sim::Model& model : Registry<sim::Model>::all()) {
    if (heeds(model, group, setting.name)) models.push_back(model.name);
  }
  std::vector<std::string> in_studies;
  for (const model::Study& study : Registry<model::Study>::all()) {
    if (std::ranges::count(study.setting_groups, group.name) > 0) in_studies.push_back(study.name);
  }
  Item item{setting.name, setting.summary};
  item.detail =
      fmt::format(" [{}; default {}]", setting.type.describe(), shell_quoted(setting.default_text));
  item.heading = !models.empty()       ? "In the model " + sim::join(models, ", ")
                 : !in_studies.empty() ? "In the study " + sim::join(in_studies, ", ")
                                       : "";
  item.fields.add("values", setting.type.describe())
      .add("default", setting.type.parse(setting.default_text))
      .add("models", models)
      .add("studies", in_studies);
  return item;
}

std::vector<Item> settings() {
  std::vector<Item> items;
  for (const sim::SettingGroup& group : Registry<sim::SettingGroup>::all()) {
    if (group.name == model::kCostSettings) continue;  // the default profile lists these
    for (const sim::Setting& setting : group.settings)
      items.push_back(setting_item(setting, group));
  }
  std::ranges::sort(items, {}, [](const Item& item) { return std::tie(item.heading, item.name); });
  return items;
}

// Its comment, as running text.
std::string summary_of(const FunctionText& function) {
  std::vector<std::string> lines;
  for (const std::string_view line : sim::split(function.comment, "\n")) {
    if (line.size() > 2) lines.emplace_back(sim::trim(line.substr(2)));
  }
  return sim::join(lines, " ");
}

std::vector<Item> functions() {
  const std::vector<Reach> measured = measure_reach();
  std::vector<Item> items;
  for (const FunctionText& function : model_functions()) {
    const std::vector<std::string> names = scenarios_that_reach(function.name, measured);
    Item& item = items.emplace_back(Item{function.name, summary_of(function)});
    item.entry = styled(Style::bold, function.signature("", kLineWidth)) + "\n" +
                 wrap("  File:       ", function.file) +
                 wrap("  Scenarios:  ", names.empty() ? "none" : sim::join(names, ", "));
    item.file = function.comment + item.entry + "  To edit it: walsim new DIR " + item.name + "\n";
    item.fields.add("signature", function.signature())
        .add("file", function.file)
        .add("scenarios", names)
        .add("runs", kRunsForReach);
  }
  return items;
}

template <class Entry>
std::vector<Item> registered() {
  std::vector<Item> items;
  for (const Entry& entry : Registry<Entry>::all()) items.push_back({entry.name, entry.summary});
  return items;
}

struct Topic {
  std::string_view name;
  std::string_view singular;
  std::vector<Item> (*items)();
  bool is_measured = false;  // which takes a while, so it is listed only when asked for
};

constexpr std::array<Topic, 11> kTopics = {{
    {"scenarios", "scenario", scenarios},
    {"properties", "property", registered<sim::Property>},
    {"settings", "setting", settings},
    {"bugs", "bug", bugs},
    {"findings", "finding", findings},
    {"events", "event", registered<sim::Goal>},
    {"read-paths", "read-path", registered<model::ReadPath>},
    {"models", "model", registered<sim::Model>},
    {"studies", "study", studies},
    {"profiles", "profile", profiles},
    {"functions", "function", functions, true},
}};

const Topic& topic_named(const std::string& word) {
  std::vector<std::string> names;
  for (const Topic& topic : kTopics) {
    if (sim::lowercase(word) == topic.name || sim::lowercase(word) == topic.singular) return topic;
    names.emplace_back(topic.name);
  }
  throw sim::InputError(sim::unknown_name("list", word, names));
}

std::vector<Item> items_named(const Topic& topic, const std::string& name) {
  std::vector<std::string> names;
  std::vector<Item> found;
  for (const Item& item : topic.items()) {
    names.push_back(item.name);
    if (sim::lowercase(item.name) == sim::lowercase(name)) found.push_back(item);
  }
  if (found.empty()) throw sim::InputError(sim::unknown_name(topic.singular, name, names));
  return found;
}

void show(const Topic& topic, std::vector<Item> items, bool json, std::size_t indent) {
  Table rows;
  std::string heading;
  for (Item& item : items) {
    if (!json && std::exchange(heading, item.heading) != item.heading) {
      print(format_table(rows, indent + 2) + (rows.empty() ? "" : "\n") +
            wrap(std::string(indent, ' '), styled(Style::bold, heading + ":")));
      rows.clear();
    }
    item.fields.add("kind", topic.singular).add("name", item.name).add("summary", item.summary);
    if (json) {
      print_json(item.fields);
    } else if (!item.entry.empty()) {
      print(item.entry);
    } else {
      rows.push_back({item.name, item.summary + styled(Style::faint, item.detail)});
    }
  }
  print(format_table(rows, heading.empty() ? indent : indent + 2));
}

// `kind` may be empty.
void list_by_error(const std::string& typed, std::string_view kind, bool json) {
  std::vector<ErrorSource> sources = sources_of_error(typed);
  std::erase_if(sources,
                [&](const ErrorSource& each) { return !kind.empty() && each.kind != kind; });
  if (sources.empty()) {
    throw sim::InputError(
        fmt::format("no {} is known to give an error with the words \"{:.200}\". Try fewer of them",
                    kind.empty() ? "bug or scenario" : kind, typed));
  }
  for (const auto& [its_kind, name, error, command] : sources) {
    if (json) {
      print_json(JsonObject()
                     .add("kind", its_kind)
                     .add("name", name)
                     .add("summary", error)
                     .add("command", command));
    } else {
      print(fmt::format("{} {}\n{}  $ {}\n", its_kind, styled(Style::bold, name), wrap("  ", error),
                        command));
    }
  }
}

ExitCode run_list_command(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  const bool json = arguments.has(kJson);
  if (words.empty()) {
    for (const Topic& topic : kTopics) {
      const char* gap = &topic == kTopics.data() ? "" : "\n";
      if (!json) print(fmt::format("{}{}:\n", gap, styled(Style::bold, topic.name)));
      if (!topic.is_measured) {
        show(topic, topic.items(), json, 2);
      } else if (!json) {
        print(fmt::format("  See `walsim list {}`\n", topic.name));
      }
    }
    return ExitCode::success;
  }
  if (words.back().find(' ') != std::string::npos) {
    list_by_error(words.back(), words.size() > 1 ? topic_named(words[0]).singular : "", json);
    return ExitCode::success;
  }
  const Topic& topic = topic_named(words[0]);
  const std::vector<Item> items = words.size() == 1 ? topic.items() : items_named(topic, words[1]);
  if (words.size() > 1 && !json && !items[0].file.empty()) {
    print(items[0].file);
  } else {
    show(topic, items, json, 0);
  }
  if (topic.is_measured && !json) {
    print("\n" + wrap("", fmt::format("A scenario is named if the function's own body ran in {} "
                                      "random runs of it, and not only an "
                                      "abstraction such as latch=coarse. A search may reach more.",
                                      kRunsForReach)));
  }
  return ExitCode::success;
}

const sim::Register<Command> list_command{{
    .name = "list",
    .summary = "Show what there is, with a line on each",
    .operands = {{.name = "KIND",
                  .help = "KIND is scenarios, properties, settings, bugs, findings, events, "
                          "read-paths, models, "
                          "studies, profiles or functions. Or the words of an error, in quotes",
                  .is_required = false},
                 {.name = "NAME",
                  .help = "A scenario, a bug or a profile is printed as a file to copy and edit",
                  .is_required = false}},
    .options = {kJson},
    .run = run_list_command,
}};

}  // namespace
}  // namespace walsim::cli
