#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "sim/base/errors.hpp"
#include "sim/base/json_node.hpp"
#include "sim/base/limits.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::sim {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

std::string text_or_empty(const JsonNode& node, std::string_view key) {
  return node.has(key) ? node[key].text() : "";
}

std::string read_text(const JsonNode& node) { return node.text(); }

SettingValue read_setting(const JsonNode& node) {
  if (node.is_flag()) return node.flag();
  if (node.is_whole_number()) return node.number(-kLargest, kLargest);
  return node.scalar_text();
}

// Nothing but pictures depends on it, so what is damaged counts as absent.
Structure read_structure(const JsonNode& node, int depth = 0) {
  constexpr int kDeepest = 16;
  if (node.is_whole_number()) {
    const std::string digits = node.dump();
    std::uint64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return Structure(number);
  }
  if (!node.is_array() || depth == kDeepest) return {};
  std::vector<Structure> parts;
  for (const JsonNode& part : node.elements()) parts.push_back(read_structure(part, depth + 1));
  return Structure::list(std::move(parts));
}

Effect read_effect(const JsonNode& node) {
  for (std::size_t kind = 0; kind < kEffectKeys.size(); ++kind) {
    if (!node.has(kEffectKeys.at(kind))) continue;
    return {.kind = static_cast<Effect::Kind>(kind),
            .name = node[kEffectKeys.at(kind)].text(),
            .value = text_or_empty(node, "value"),
            .was = text_or_empty(node, "was"),
            .function = text_or_empty(node, "in"),
            .by_monitor = node.has("monitor") && node["monitor"].flag(),
            .data = node.has("data") ? read_structure(node["data"]) : Structure()};
  }
  node.refuse("is no read, write, get, set, note, restart or fail");
}

Choice read_choice(const JsonNode& node) {
  const std::int64_t answer = node["answer"].number(0, std::numeric_limits<std::uint32_t>::max());
  return {text_or_empty(node, "question"), static_cast<std::uint32_t>(answer)};
}

TraceStep read_step(const JsonNode& node) {
  TraceStep step;
  step.process = node["process"].text();
  step.operation = node["operation"].text();
  step.target = text_or_empty(node, "target");
  step.stack = node.list("stack", read_text);
  step.choices = node.list("choices", read_choice);
  step.effects = node.list("effects", read_effect);
  if (node.has("timeout")) {
    const Duration duration(node["timeout"]["nanoseconds"].number(0, kLargest));
    step.timeout = {node["timeout"]["timer"].text(), duration};
  }
  return step;
}

Failure read_failure(const JsonNode& node, std::size_t steps) {
  Failure failure;
  failure.violation.property = node["property"].text();
  failure.violation.message = text_or_empty(node, "message");
  failure.process = text_or_empty(node, "process");
  const auto* moment = std::find(kMomentNames.begin(), kMomentNames.end(), node["moment"].text());
  if (moment == kMomentNames.end()) node["moment"].refuse("must be step, rest, deadlock or loop");
  failure.moment = static_cast<Moment>(moment - kMomentNames.begin());
  if (failure.moment == Moment::loop) {
    const std::int64_t start = node["loop_start"].number(1, static_cast<std::int64_t>(steps));
    failure.loop_start = static_cast<std::size_t>(start - 1);
  }
  failure.error = text_or_empty(node, "error");
  failure.effects = node.list("effects", read_effect);
  failure.waiting = node.list("waiting", read_step);
  return failure;
}

void check_format(const JsonNode& root) {
  if (!root.is_object() || !root.has("format") || root["format"].scalar_text() != kTraceFormat) {
    throw InputError(fmt::format(R"(not a trace: it lacks "format": "{}")", kTraceFormat));
  }
  const std::int64_t version = root["version"].number(1, kLargest);
  if (version > kTraceVersion) {
    throw InputError(
        fmt::format("the trace has version {}, and this release reads up to version {}", version,
                    kTraceVersion));
  }
}

}  // namespace

Trace read_trace(std::string_view text) {
  Trace trace;
  // What is wrong with the file as a whole is said first.
  std::string bad_step;
  const JsonNode root = JsonNode::parse(text, "the trace", "steps", [&](const JsonNode& node) {
    if (trace.steps.size() == trace.steps.capacity()) {
      make_room(trace.steps.size() * sizeof(TraceStep));
    }
    try {
      if (bad_step.empty()) trace.steps.push_back(read_step(node));
    } catch (const InputError& error) {
      bad_step = error.what();
    }
  });
  check_format(root);
  trace.scenario = root["scenario"].text();
  trace.model = root["model"].text();
  if (root.has("revision")) trace.revision = root["revision"].number(0, INT64_MAX);
  if (root.has("server")) {
    trace.build = {root["server"]["version"].text(), root["server"]["hash"].text()};
  }
  for (const auto& [name, node] : root["settings"].members()) {
    trace.settings.emplace_back(name, read_setting(node));
  }
  trace.properties = root.list("properties", read_text);
  trace.processes = root.list("processes", read_text);
  if (root.has("cells")) {
    for (const auto& [name, node] : root["cells"].members()) {
      trace.cells.emplace_back(name, node.text());
    }
  }
  if (root.has("cell_data") && root["cell_data"].is_object()) {
    for (const auto& [name, node] : root["cell_data"].members()) {
      trace.cell_data.emplace_back(name, read_structure(node));
    }
  }
  if (!root.has("steps")) root.refuse("has no \"steps\"");
  if (!root["steps"].is_array()) root["steps"].refuse("must be an array");
  if (!bad_step.empty()) throw InputError(bad_step);
  if (root.has("failure")) trace.failure = read_failure(root["failure"], trace.steps.size());
  return trace;
}

}  // namespace walsim::sim
