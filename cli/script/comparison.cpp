#include "cli/script/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/figures.hpp"
#include "cli/script/script_file.hpp"

namespace walsim::cli {
namespace {

using sim::JsonNode;

constexpr const char* kAbsent = "nothing";
// Later differences in a case mostly follow from the first.
constexpr std::size_t kMostShown = 5;

// Lists of files have no order, and letter case means nothing except in an error message.
std::string canonical(const JsonNode& node) {
  if (node.place().ends_with(".error")) return node.dump();
  if (!node.is_array()) return sim::lowercase(node.dump());
  std::vector<std::string> elements;
  for (const JsonNode& element : node.elements()) elements.push_back(element.dump());
  std::sort(elements.begin(), elements.end());
  return "[" + sim::join(elements, ",") + "]";
}

class Comparer {
 public:
  void compare_operation(const JsonNode& recorded, const JsonNode& actual) {
    const std::size_t before = result.fields;
    for (const auto& [key, value] : recorded.members()) {
      const auto is_input = [&name = key](const OpSyntax& op) { return op.input == name; };
      if (key == "op" || std::any_of(kOpSyntax.begin(), kOpSyntax.end(), is_input)) continue;
      compare_member(key, value, actual);
    }
    // A recording leaves "files" out to say that none changed.
    if (recorded.has("wal") && !recorded.has("files") && actual.has("files")) {
      result.differences.push_back({recorded.place() + ".files", kAbsent, actual["files"].dump()});
    }
    if (result.fields > before) ++result.operations;
  }

  void compare(const JsonNode& recorded, const JsonNode& actual) {
    if (recorded.is_object() && actual.is_object()) {
      for (const auto& [key, value] : recorded.members()) compare_member(key, value, actual);
    } else if (are_record_lists(recorded, actual)) {
      const std::vector<JsonNode> records = actual.elements();
      auto record = records.begin();
      for (const JsonNode& each : recorded.elements()) compare(each, *record++);
    } else {
      ++result.fields;
      if (canonical(recorded) == canonical(actual)) return;
      result.differences.push_back({recorded.place(), recorded.dump(), actual.dump()});
    }
  }

  Comparison result;

 private:
  static bool are_record_lists(const JsonNode& recorded, const JsonNode& actual) {
    return recorded.place().ends_with(".records") && recorded.is_array() &&
           recorded.elements().size() == actual.elements().size();
  }

  void compare_member(const std::string& key, const JsonNode& recorded, const JsonNode& parent) {
    for (const auto& [name, actual] : parent.members()) {
      if (name == key) return compare(recorded, actual);
    }
    ++result.fields;
    result.differences.push_back({recorded.place(), recorded.dump(), kAbsent});
  }
};

}  // namespace

std::string Comparison::text(std::string_view title, std::string_view source) const {
  std::string lines =
      fmt::format("{} differs in {}:\n", title, counted(differences.size(), "field"));
  for (std::size_t i = 0; i < std::min(differences.size(), kMostShown); ++i) {
    const auto& [field, recorded, actual] = differences[i];
    lines +=
        fmt::format("  {}: {} has {:.200}, the model {:.200}\n", field, source, recorded, actual);
  }
  return lines;
}

void Tally::add(const Comparison& comparison) {
  ++cases;
  if (!comparison.differences.empty()) ++differing;
  operations += comparison.operations;
  fields += comparison.fields;
}

std::string Tally::agreement_with(std::string_view source) const {
  return fmt::format("The model agrees with {}: {} of {} in {}.\n", source,
                     counted(fields, "field"), counted(operations, "operation"),
                     counted(cases, "case"));
}

Comparison compare_cases(const JsonNode& recorded, const JsonNode& actual) {
  Comparer comparer;
  if (recorded.has("start")) comparer.compare(recorded["start"], actual["start"]);
  const std::vector<JsonNode> operations = actual["ops"].elements();
  auto operation = operations.begin();
  for (const JsonNode& each : recorded["ops"].elements()) {
    comparer.compare_operation(each, *operation++);
  }
  return comparer.result;
}

}  // namespace walsim::cli
