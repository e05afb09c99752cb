#include "sim/trace/events.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"

namespace walsim::sim {
namespace {

// Shorter words are counts and indices, which are equal by chance.
constexpr std::size_t kShortestName = 4;

// How many of a cell's earlier uses are searched for one that speaks of the same thing.
constexpr std::size_t kUsesSearched = 16;

constexpr std::size_t kManyBareSteps = 1000;

std::vector<std::string_view> names_in(std::string_view sentence) {
  std::vector<std::string_view> words = split(sentence, " ,;:()\"");
  std::erase_if(words, [](std::string_view word) {
    return word.size() < kShortestName ||
           word.find_first_of("0123456789") == std::string_view::npos;
  });
  return words;
}

// A note is about the first thing that it names.
std::string_view topic_of(const Event& event) {
  const std::vector<std::string_view> names = names_in(event.sentence);
  return event.fails || names.empty() ? event.sentence : names.front();
}

bool is_lock_traffic(const TraceStep& step) {
  return step.operation.ends_with("acquire") || step.operation == "release";
}

// Is given the steps in order, and links each event to the last writers of what it reads.
class EventCutter {
 public:
  explicit EventCutter(const std::optional<Failure>& failure) {
    if (!failure) return;
    failure_message_ = failure->violation.message;
    if (failure->moment == Moment::rest) sleeper_ = failure->process;
  }

  void add_step(std::size_t index, const TraceStep& step) {
    check_limits();
    const std::size_t first = events_.size();
    cut(index, step, step.process, step.effects);
    events_[first].starts_step = true;
  }

  void add_failure_at_rest(std::size_t index, const Failure& failure) {
    at_rest_ = true;
    if (!failure.effects.empty()) cut(index, kNoStep, failure.process, failure.effects);
    for (const TraceStep& wait : failure.waiting) {
      if (!is_stuck(wait, failure)) continue;
      cut(index, wait, wait.process, wait.effects);
      events_.back().fails = true;
    }
  }

  std::vector<Event> take() { return std::move(events_); }

 private:
  struct Write {
    std::size_t event;
    const Effect* effect;
  };
  struct CellHistory {
    std::vector<Write> writes;
    std::vector<std::size_t> readers;
    std::size_t outdated = 0;  // how many of them came before the last write
  };

  inline static const TraceStep kNoStep{};

  void cut(std::size_t index, const TraceStep& step, std::string_view process,
           std::span<const Effect> effects) {
    const auto is_failure = [](const Effect& effect) { return effect.kind == Effect::Kind::fail; };
    const bool failing = std::any_of(effects.begin(), effects.end(), is_failure);
    const auto ends_event = [&](const Effect& effect) {
      return effect.kind == Effect::Kind::note || is_failure(effect);
    };
    std::optional<std::size_t> last_note;
    for (auto from = effects.begin();;) {
      const auto to = std::find_if(from, effects.end(), ends_event);
      const std::size_t event = begin_event(index, step, process);
      if (to != effects.end() && is_failure(*to)) {
        events_[event].fails = true;
        events_[event].sentence = failure_message_;
      } else if (to != effects.end()) {
        events_[event].note = &*to;
        events_[event].sentence = to->value;
        last_note = event;
      }
      // A write belongs to the note that follows it, or else to the step's last.
      for (const Effect& effect : std::span(from, to)) {
        if (effect.by_monitor && effect.kind == Effect::Kind::read && !failing) continue;
        add(effect, process, event, last_note.value_or(event));
      }
      if (to == effects.end() || events_[event].fails) return;
      from = to + 1;
    }
  }

  std::size_t begin_event(std::size_t index, const TraceStep& step, std::string_view process) {
    const std::size_t event = events_.size();
    events_.push_back({.step = index, .origin = &step});
    if (const auto latest = latest_.find(process); latest != latest_.end()) {
      events_[event].links.push_back({Link::Kind::previous, latest->second});
    }
    return latest_[process] = event;
  }

  void add(const Effect& effect, std::string_view process, std::size_t event, std::size_t owner) {
    const bool changes = effect.value != effect.was;
    if (effect.kind == Effect::Kind::read) read_cell(effect, event);
    if (effect.kind == Effect::Kind::write && changes) write_cell(effect, owner);
    if (effect.kind == Effect::Kind::private_write && changes) {
      variables_[process].insert_or_assign(effect.name, Write{setter(effect, owner), &effect});
    }
    if (effect.kind == Effect::Kind::private_read) {
      const auto& known = variables_[process];
      const auto write = known.find(effect.name);
      if (write != known.end() && write->second.effect->value == effect.value) {
        link(event, Link::Kind::variable, write->second);
      }
    }
    if (effect.kind == Effect::Kind::restart) {
      variables_.erase(effect.name);
      latest_[effect.name] = owner;
    }
  }

  // A note does not speak for a variable that another function happens to set in the same step.
  std::size_t setter(const Effect& write, std::size_t owner) {
    const Event near = events_[owner];
    if (near.note == nullptr ? near.starts_step : near.note->function == write.function) {
      return owner;
    }
    events_.push_back(
        {.step = near.step, .origin = near.origin, .links = {{Link::Kind::beside, owner}}});
    return events_.size() - 1;
  }

  void read_cell(const Effect& read, std::size_t event) {
    // Who had a lock before says nothing, unless it is never given up.
    if (is_lock_traffic(*events_[event].origin) && read.name == events_[event].origin->target &&
        !at_rest_) {
      return;
    }
    CellHistory& history = cells_[read.name];
    history.readers.push_back(event);
    if (history.writes.empty()) return;
    // One who misses a value also wants to know who replaced it, not only who came after that. A
    // monitor's cell is a log of many things, of which only that one matters.
    const Write* telling = last_write_about(history, event);
    if (telling == nullptr || !read.by_monitor) {
      link(event, Link::Kind::cell, history.writes.back());
    }
    if (telling != nullptr) link(event, Link::Kind::topic, *telling);
  }

  [[nodiscard]] const Write* last_write_about(const CellHistory& history,
                                              std::size_t reader) const {
    const std::size_t count = std::min(history.writes.size(), kUsesSearched);
    for (std::size_t back = 1; back <= count; ++back) {
      const Write& write = history.writes[history.writes.size() - back];
      if (share_a_name(topic_of(events_[reader]), events_[write.event].sentence)) return &write;
    }
    return nullptr;
  }

  void write_cell(const Effect& effect, std::size_t owner) {
    CellHistory& history = cells_[effect.name];
    const Write& write = history.writes.emplace_back(Write{owner, &effect});
    const std::size_t fresh = std::exchange(history.outdated, history.readers.size());
    for (std::size_t i = fresh - std::min(fresh, kUsesSearched); i < history.readers.size(); ++i) {
      const std::size_t reader = history.readers[i];
      if (events_[reader].origin->process == events_[owner].origin->process) continue;
      if (i < fresh && looked_too_early(history, i, owner)) {
        events_[owner].links.push_back({Link::Kind::missed, reader});
      }
      if (i < fresh && !share_a_name(topic_of(events_[reader]), events_[owner].sentence)) continue;
      link(reader, Link::Kind::overtook, write);
      if (i >= fresh) events_[owner].links.push_back({Link::Kind::missed, reader});
    }
  }

  // Whoever last looked at a cell before a sleeper wrote to it has missed that write, even if a
  // bystander's came first. Looking does not include changing the cell.
  [[nodiscard]] bool looked_too_early(const CellHistory& history, std::size_t nth,
                                      std::size_t writer) const {
    if (events_[writer].origin->process != sleeper_) return false;
    check_limits();
    const Event& reader = events_[history.readers[nth]];
    const auto looks_again = [&](std::size_t later) {
      return events_[later].origin->process == reader.origin->process;
    };
    const auto is_its_write = [&](const Write& write) {
      return events_[write.event].step == reader.step;
    };
    return std::ranges::none_of(std::span(history.readers).subspan(nth + 1), looks_again) &&
           std::ranges::none_of(history.writes, is_its_write);
  }

  void link(std::size_t event, Link::Kind kind, const Write& write) {
    if (write.event != event) events_[event].links.push_back({kind, write.event, write.effect});
  }

  std::string_view failure_message_;
  std::string_view sleeper_;  // the process that fails at rest, if one does
  std::vector<Event> events_;
  std::map<std::string_view, std::size_t> latest_;                           // by process
  std::map<std::string_view, std::map<std::string_view, Write>> variables_;  // by process and name
  std::map<std::string_view, CellHistory> cells_;
  bool at_rest_ = false;
};

}  // namespace

std::vector<Event> events_of(const Trace& trace) {
  EventCutter cutter(trace.failure);
  // A long run may have been recorded in detail only towards its end.
  const auto is_bare = [](const TraceStep& step) {
    return step.effects.empty() && step.stack.empty();
  };
  auto first = static_cast<std::size_t>(std::ranges::find_if_not(trace.steps, is_bare) -
                                        trace.steps.begin());
  if (first < kManyBareSteps || first == trace.steps.size()) first = 0;
  for (std::size_t i = first; i < trace.steps.size(); ++i) cutter.add_step(i, trace.steps[i]);
  if (trace.failure) cutter.add_failure_at_rest(trace.steps.size(), *trace.failure);
  return cutter.take();
}

bool share_a_name(std::string_view a, std::string_view b) {
  const std::vector<std::string_view> first = names_in(a);
  const std::vector<std::string_view> second = names_in(b);
  return std::find_first_of(first.begin(), first.end(), second.begin(), second.end()) !=
         first.end();
}

}  // namespace walsim::sim
