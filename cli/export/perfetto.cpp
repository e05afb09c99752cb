// The JSON trace format of Chrome and Perfetto. A trace has no clock, so each step lasts 1 ms.
#include <algorithm>
#include <map>

#include "cli/export/formats.hpp"
#include "cli/export/story.hpp"
#include "cli/picture/scene.hpp"
#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"
#include "sim/trace/json.hpp"

namespace walsim::cli {
namespace {

using sim::JsonObject;

constexpr std::size_t kMicrosecondsPerStep = 1000;

// Step N lasts from N ms to N + 1 ms.
std::size_t start_of(std::size_t step_index) { return (step_index + 1) * kMicrosecondsPerStep; }
std::size_t middle_of(std::size_t step_index) {
  return start_of(step_index) + kMicrosecondsPerStep / 2;
}

class Timeline {
 public:
  explicit Timeline(const sim::Trace& trace) : trace_(trace), story_(trace) {
    add_names();
    add_steps();
    add_arrows();
    add_positions();
    if (trace.failure) add_failure(*trace.failure);
  }

  // In order of time, and a call before what it contains.
  std::vector<std::string> events() {
    std::ranges::stable_sort(events_, {}, &Event::time);
    std::vector<std::string> lines;
    for (const Event& event : events_) {
      sim::check_limits();
      lines.push_back(to_json(event.fields).text);
    }
    return lines;
  }

 private:
  struct Event {
    std::size_t time;
    JsonObject fields;
  };
  struct Call {
    std::string_view function;
    std::size_t event;
  };
  struct Thread {
    std::vector<Call> calls;
    std::size_t busy_until = 0;
  };

  JsonObject& add(std::string_view phase, std::string_view category, std::string_view name,
                  std::size_t lane, std::size_t time) {
    sim::check_limits();
    return events_.emplace_back(Event{time, {}})
        .fields.add("ph", phase)
        .add("cat", category)
        .add("name", name)
        .add("pid", 1)
        .add("tid", lane + 1)
        .add("ts", time);
  }

  void add_names() {
    add("M", "names", "process_name", 0, 0).add("args", JsonObject().add("name", trace_.scenario));
    for (std::size_t lane = 0; lane < story_.lanes.size(); ++lane) {
      add("M", "names", "thread_name", lane, 0)
          .add("args", JsonObject().add("name", story_.lanes[lane]));
      add("M", "names", "thread_sort_index", lane, 0)
          .add("args", JsonObject().add("sort_index", lane));
    }
  }

  void add_steps() {
    std::map<std::string_view, Thread> threads;
    for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
      const sim::TraceStep& step = trace_.steps[i];
      enter_calls(threads[step.process], i);
      add_step(i);
      for (const sim::Effect& effect : step.effects) {
        if (effect.kind == sim::Effect::Kind::restart) leave_calls(threads[effect.name], 0);
      }
    }
    for (auto& [process, thread] : threads) leave_calls(thread, 0);
  }

  void enter_calls(Thread& thread, std::size_t i) {
    const sim::TraceStep& step = trace_.steps[i];
    std::size_t depth = 0;
    while (depth < std::min(thread.calls.size(), step.stack.size()) &&
           thread.calls[depth].function == step.stack[depth]) {
      ++depth;
    }
    leave_calls(thread, depth);
    for (; depth < step.stack.size(); ++depth) {
      thread.calls.push_back({step.stack[depth], events_.size()});
      add("X", "call", step.stack[depth], story_.lane_of(step.process), start_of(i));
    }
    thread.busy_until = start_of(i + 1);
  }

  void leave_calls(Thread& thread, std::size_t depth) {
    for (; thread.calls.size() > depth; thread.calls.pop_back()) {
      Event& call = events_[thread.calls.back().event];
      call.fields.add("dur", thread.busy_until - call.time);
    }
  }

  void add_step(std::size_t i) {
    const sim::TraceStep& step = trace_.steps[i];
    const std::size_t lane = story_.lane_of(step.process);
    std::vector<std::string> saw;
    std::vector<std::string> changed;
    for (const sim::Effect& effect : step.effects) {
      if (effect.by_monitor) continue;
      const std::string value = effect.name + " = " + effect.value;
      if (effect.kind == sim::Effect::Kind::read) saw.push_back(value);
      if (changes_cell(effect)) changed.push_back(value);
    }
    add("X", "step", sim::action(step), lane, start_of(i))
        .add("dur", kMicrosecondsPerStep)
        .add("args", JsonObject().add("step", i + 1).add("saw", saw).add("changed", changed));
    for (const std::string& note : notes_of(step)) {
      add("i", "note", note, lane, middle_of(i)).add("s", "t");
    }
  }

  // An arrow binds to the innermost slice, so its ends keep clear of the notes in the middle.
  void add_arrows() {
    std::size_t id = 0;
    for (const Arrow& arrow : story_.arrows) {
      const auto end = [&](std::string_view phase, std::size_t i) -> JsonObject& {
        const std::size_t lane = story_.lane_of(trace_.steps[i].process);
        return add(phase, arrow.kind_name(), arrow.name, lane, start_of(i) + 1).add("id", id);
      };
      ++id;
      end("s", arrow.from);
      end("f", arrow.to).add("bp", "e");
    }
  }

  void add_positions() {
    Scene scene(trace_);
    std::map<std::string, model::Lsn> shown;
    for (std::size_t done = 0; done <= trace_.steps.size(); ++done) {
      if (done > 0) scene.apply(trace_.steps[done - 1]);
      for (const PositionPicture& position : scene.positions()) {
        const auto [before, is_new] = shown.try_emplace(position.label, position.lsn);
        if (!is_new && std::exchange(before->second, position.lsn) == position.lsn) continue;
        add("C", "position", position.label, 0, done * kMicrosecondsPerStep)
            .add("args", JsonObject().add("lsn", position.lsn.value));
      }
    }
  }

  void add_failure(const sim::Failure& failure) {
    if (failure.moment == sim::Failure::Moment::loop) {
      add("i", "failure", "the steps from here on repeat for ever", 0, start_of(failure.loop_start))
          .add("s", "g");
    }
    add("i", "failure", sim::outcome_text(failure.violation.property), 0,
        start_of(trace_.steps.size()))
        .add("s", "g")
        .add("args", JsonObject().add("message", sim::full_message(failure)));
  }

  const sim::Trace& trace_;
  Story story_;
  std::vector<Event> events_;
};

}  // namespace

std::string perfetto_export(const sim::Trace& trace) {
  return "{\"traceEvents\": " + json_lines(Timeline(trace).events()) + "}\n";
}

}  // namespace walsim::cli
