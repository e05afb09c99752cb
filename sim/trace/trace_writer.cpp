#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"
#include "sim/trace/json.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::sim {
namespace {

using Lines = std::vector<std::string>;
using sim::to_json;

std::string member(std::string_view key, const Json& value) {
  return to_json(key).text + ": " + value.text;
}

// An object or an array with an entry on each line.
Json block(char open, const Lines& lines, char close, std::size_t depth) {
  if (lines.empty()) return {{open, close}};
  const std::string outer = "\n" + std::string(2 * depth, ' ');
  const std::string inner = outer + "  ";
  return {open + inner + join(lines, "," + inner) + outer + close};
}

Json to_json(const Structure& data) {
  if (!data.is_list()) return {data.exists() ? std::to_string(data.number()) : "null"};
  Lines parts;
  for (const Structure& part : data.parts()) parts.push_back(to_json(part).text);
  return {"[" + join(parts, ",") + "]"};
}

template <class Value>
Json table(const std::vector<std::pair<std::string, Value>>& entries) {
  Lines lines;
  for (const auto& [name, value] : entries) lines.push_back(member(name, to_json(value)));
  return block('{', lines, '}', 1);
}

Json effects_json(const std::vector<Effect>& effects) {
  std::vector<JsonObject> list;
  for (const Effect& effect : effects) {
    JsonObject& object = list.emplace_back();
    object.add(kEffectKeys.at(static_cast<std::size_t>(effect.kind)), effect.name);
    if (!effect.value.empty()) object.add("value", effect.value);
    if (effect.data.exists()) object.add("data", to_json(effect.data));
    if (!effect.was.empty()) object.add("was", effect.was);
    if (!effect.function.empty()) object.add("in", effect.function);
    if (effect.by_monitor) object.add("monitor", true);
  }
  return to_json(list);
}

std::string step_json(JsonObject object, const TraceStep& step) {
  object.add("process", step.process).add("operation", step.operation);
  if (!step.target.empty()) object.add("target", step.target);
  if (step.timeout) {
    object.add("timeout", JsonObject()
                              .add("timer", step.timeout->timer)
                              .add("nanoseconds", step.timeout->duration.count()));
  }
  std::vector<JsonObject> choices;
  for (const Choice& choice : step.choices) {
    choices.emplace_back().add("question", choice.question).add("answer", choice.answer);
  }
  if (!choices.empty()) object.add("choices", choices);
  return to_json(object.add("stack", step.stack).add("effects", effects_json(step.effects))).text;
}

std::size_t ample_size(const std::vector<TraceStep>& steps) {
  constexpr std::size_t kForKeys = 128;
  constexpr std::size_t kForQuotes = 8;
  std::size_t size = 0;
  for (const TraceStep& step : steps) {
    size += kForKeys * (1 + step.choices.size() + step.effects.size() + (step.timeout ? 1 : 0)) +
            step.process.size() + step.operation.size() + step.target.size();
    for (const std::string& function : step.stack) size += function.size() + kForQuotes;
    for (const Effect& effect : step.effects) {
      // A structure is about as long as its text.
      size += (effect.data.exists() ? 2 : 1) * effect.value.size() + effect.was.size();
    }
  }
  return size;
}

Json failure_json(const Failure& failure) {
  Lines lines = {
      member("property", to_json(failure.violation.property)),
      member("message", to_json(failure.violation.message)),
      member("process", to_json(failure.process)),
      member("moment", to_json(kMomentNames.at(static_cast<std::size_t>(failure.moment)))),
  };
  if (failure.moment == Moment::loop) {
    lines.push_back(member("loop_start", to_json(failure.loop_start + 1)));
  }
  if (!failure.error.empty()) lines.push_back(member("error", to_json(failure.error)));
  if (!failure.effects.empty()) lines.push_back(member("effects", effects_json(failure.effects)));
  Lines waiting;
  for (const TraceStep& step : failure.waiting) waiting.push_back(step_json({}, step));
  if (!waiting.empty()) lines.push_back(member("waiting", block('[', waiting, ']', 2)));
  return block('{', lines, '}', 1);
}

}  // namespace

Json to_json(const Build& build) {
  return to_json(JsonObject().add("version", build.version).add("hash", build.hash));
}

std::string write_trace(const Trace& trace) {
  Lines members = {
      member("format", to_json(kTraceFormat)),
      member("version", to_json(kTraceVersion)),
      member("scenario", to_json(trace.scenario)),
      member("model", to_json(trace.model)),
      member("revision", to_json(trace.revision)),
      member("failure", trace.failure ? failure_json(*trace.failure) : Json{"null"}),
      member("properties", to_json(trace.properties)),
      member("settings", table(trace.settings)),
      member("processes", to_json(trace.processes)),
      member("cells", table(trace.cells)),
      member("cell_data", table(trace.cell_data)),
  };
  if (trace.build) members.insert(members.begin() + 4, member("server", to_json(*trace.build)));
  // The steps may be most of the memory in use, so their text is never copied.
  std::string text = "{\n  " + join(members, ",\n  ") + ",\n  \"steps\": [";
  text.reserve(text.size() + ample_size(trace.steps));
  for (std::size_t i = 0; i < trace.steps.size(); ++i) {
    check_limits();
    text += i == 0 ? "\n    " : ",\n    ";
    text += step_json(JsonObject().add("step", i + 1), trace.steps[i]);
  }
  text += trace.steps.empty() ? "]\n}\n" : "\n  ]\n}\n";
  return text;
}

}  // namespace walsim::sim
