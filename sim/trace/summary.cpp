// A dynamic slice, backwards from the failure, with a length on every link. The events nearest to
// the failure make the summary. Nothing here knows any model, property or bug.
#include "sim/trace/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"
#include "sim/process/memory/notes.hpp"
#include "sim/trace/events.hpp"
#include "sim/trace/last_notes.hpp"

namespace walsim::sim {
namespace {

// Distances. One direct cause is 10 away.
constexpr int kDirectCause = 10;
constexpr int kQuietStep = 3;      // going back over a step that the model has no sentence for
constexpr int kRace = 5;           // from a read to a later write that names the same thing
constexpr int kNothingShared = 8;  // between two processes' sentences that name nothing in common
constexpr int kBystander = 8;      // going back through a process that does not fail
constexpr int kSolitary = 16;      // showing an event that no other process bears on
constexpr int kUnnoted = 30;       // showing an event that the model has no sentence for
constexpr int kSameAgain = 5;      // showing one more note of the same kind
constexpr int kFarthest = 30;
constexpr int kUnreached = std::numeric_limits<int>::max() / 2;

// Up to this many events are shown however far they are.
constexpr std::size_t kFewEvents = 5;
constexpr std::size_t kMostProcesses = 12;
constexpr std::size_t kReorderingsOfAKind = 2;
constexpr std::size_t kLongestValue = 60;

std::string shortened(const std::string& value) {
  if (value.size() <= kLongestValue) return value;
  return value.substr(0, value.rfind(' ', kLongestValue)) + " ...";
}

// For an event without a note. `write` is what made it matter, if that is known.
std::string plain_sentence(const TraceStep& step, const Effect* write) {
  const Effect* read = nullptr;
  for (const Effect& effect : step.effects) {
    if (effect.kind == Effect::Kind::restart) return "restarts " + effect.name;
    if (effect.name != step.target) continue;
    if (effect.kind == Effect::Kind::write && write == nullptr) write = &effect;
    if (effect.kind == Effect::Kind::read && read == nullptr) read = &effect;
  }
  if (write != nullptr && write->name == step.target) {
    if (step.operation.ends_with("acquire")) return "acquires " + step.target;
    if (step.operation == "release") return "releases " + step.target;
  }
  if (write != nullptr) return fmt::format("sets {} to {}", write->name, shortened(write->value));
  if (step.timeout) return fmt::format("waits until {} runs out", step.timeout->timer);
  if (read != nullptr) return fmt::format("sees that {} is {}", read->name, shortened(read->value));
  return fmt::format("does \"{}\"", action(step));
}

// Each event's distance from the failure, by Dijkstra's algorithm over the links.
class Slice {
 public:
  explicit Slice(const Trace& trace)
      : trace_(trace), events_(events_of(trace)), reaches_(events_.size()) {
    has_notes_ = std::any_of(events_.begin(), events_.end(),
                             [](const Event& event) { return event.note != nullptr; });
    start_at_failure();
    while (!frontier_.empty()) {
      check_limits();
      const std::size_t nearest = frontier_.extract(frontier_.begin()).value().second;
      for (const Link& link : events_[nearest].links) {
        reach(link.event, reaches_[nearest].distance + length(nearest, link), link.write);
      }
    }
  }

  [[nodiscard]] std::vector<Highlight> nearest(std::size_t most) const {
    std::vector<Highlight> highlights;
    for (const std::size_t event : choose(most)) {
      const Highlight next = highlight(event);
      if (!highlights.empty() && is_repeat(highlights.back(), next)) continue;
      highlights.push_back(next);
    }
    return highlights;
  }

 private:
  using Ranking = std::vector<std::pair<int, std::size_t>>;  // distances and events

  struct Reach {
    int distance = kUnreached;
    const Effect* write = nullptr;
  };

  [[nodiscard]] std::set<std::size_t> choose(std::size_t most) const {
    Ranking ranking;
    for (std::size_t i = events_.size(); i-- > 0;) {
      if (can_be_shown(i)) ranking.emplace_back(rank(i), i);
    }
    const auto nearer = [](const auto& a, const auto& b) { return a.first < b.first; };
    std::stable_sort(ranking.begin(), ranking.end(), nearer);

    std::map<std::string_view, int> times;
    for (auto& [distance, i] : ranking) {
      const Event& event = events_[i];
      if (event.note != nullptr) distance += kSameAgain * times[event.note->name]++;
    }
    std::stable_sort(ranking.begin(), ranking.end(), nearer);

    std::set<std::size_t> chosen = reorderings(most / 2);
    const std::size_t few = std::min(most, kFewEvents + chosen.size());
    for (const auto& [distance, event] : ranking) {
      if (chosen.size() >= (distance > kFarthest ? few : most)) break;
      chosen.insert(event);
    }
    add_faults(chosen, most);
    add_missing_processes(chosen, ranking);
    return chosen;
  }

  void add_faults(std::set<std::size_t>& chosen, std::size_t most) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < events_.size() && events_[i].step < trace_.steps.size(); ++i) {
      const Effect* note = events_[i].note;
      if (note == nullptr) continue;
      if (note->is_fault() ||
          (!found.empty() && std::ranges::count(kComebackNotes, note->name) > 0)) {
        found.push_back(i);
      }
    }
    for (std::size_t i = found.size() - std::min(most, found.size()); i < found.size(); ++i) {
      chosen.insert(found[i]);
    }
  }

  // One that is in the slice gets its nearest sentence, or else its nearest step.
  void add_missing_processes(std::set<std::size_t>& chosen, Ranking ranking) const {
    std::set<std::string_view> shown;
    for (const std::size_t i : chosen) shown.insert(events_[i].origin->process);
    std::stable_partition(ranking.begin(), ranking.end(),
                          [&](const auto& entry) { return events_[entry.second].note != nullptr; });
    for (const auto& [distance, i] : ranking) {
      if (shown.size() < kMostProcesses && shown.insert(events_[i].origin->process).second) {
        chosen.insert(i);
      }
    }
  }

  // No interleaving explains these, so the last few are shown wherever the slice has them.
  [[nodiscard]] std::set<std::size_t> reorderings(std::size_t most) const {
    std::set<std::size_t> found;
    for (const std::string_view kind : {kStaleNote, kReorderNote, kHoldNote}) {
      const std::size_t limit = std::min(most, found.size() + kReorderingsOfAKind);
      for (std::size_t i = events_.size(); i-- > 0 && found.size() < limit;) {
        const Event& event = events_[i];
        if (event.note == nullptr || event.step == trace_.steps.size()) continue;
        if (event.note->name == kind) found.insert(i);
      }
    }
    return found;
  }

  void start_at_failure() {
    const Failure& failure = *trace_.failure;
    const bool loops = failure.moment == Moment::loop;
    for (std::size_t i = 0; i < events_.size(); ++i) {
      if (!events_[i].fails && !(loops && events_[i].step >= failure.loop_start)) continue;
      failing_.insert(events_[i].origin->process);
      reach(i, 0, nullptr);
    }
  }

  void reach(std::size_t event, int distance, const Effect* write) {
    Reach& known = reaches_[event];
    // The write of a direct cause is kept, though there may be a shorter way to its event.
    if (known.write == nullptr && distance <= kDirectCause) known.write = write;
    if (distance >= known.distance) return;
    frontier_.erase({known.distance, event});
    known = {distance, known.distance <= kDirectCause ? known.write : write};
    frontier_.emplace(distance, event);
  }

  [[nodiscard]] int length(std::size_t event, const Link& link) const {
    const Event& from = events_[event];
    const Event& to = events_[link.event];
    const int aside = failing_.contains(from.origin->process) ? 0 : kBystander;
    if (link.kind == Link::Kind::previous) {
      if (from.note != nullptr) return (is_solitary(event) ? kQuietStep : kDirectCause) + aside;
      const bool at_rest = from.step == trace_.steps.size();
      return at_rest || (from.starts_step && !from.fails) ? kQuietStep : 0;
    }
    if (link.kind == Link::Kind::beside) return kDirectCause + kQuietStep;
    if (is_solitary(event) && from.note != nullptr) return kFarthest;
    const bool related = share_a_name(to.sentence, from.sentence) ||
                         share_a_name(to.sentence, trace_.failure->violation.message);
    // A sleeper is left asleep by whoever looked for it too early.
    if (link.kind == Link::Kind::missed && trace_.failure->moment == Moment::rest && aside == 0) {
      return kDirectCause;
    }
    // A note speaks of the variables that it reads.
    const bool direct = link.kind == Link::Kind::variable ? !from.sentence.empty() : from.fails;
    if (link.kind == Link::Kind::overtook && related) return kRace + aside;
    return kDirectCause + aside + (related || direct ? 0 : kNothingShared) +
           (link.kind == Link::Kind::topic ? kQuietStep : 0);
  }

  // It merely happened on the way: it saw no other process's work, and nothing used what it wrote.
  [[nodiscard]] bool is_solitary(std::size_t i) const {
    const Event& event = events_[i];
    const auto involves_another = [&](const Link& link) {
      return events_[link.event].origin->process != event.origin->process;
    };
    return reaches_[i].distance > 0 && reaches_[i].write == nullptr &&
           std::none_of(event.links.begin(), event.links.end(), involves_another);
  }

  [[nodiscard]] bool can_be_shown(std::size_t i) const {
    const Event& event = events_[i];
    if (reaches_[i].distance == kUnreached || event.step == trace_.steps.size()) return false;
    return event.note != nullptr || event.starts_step || reaches_[i].write != nullptr;
  }

  [[nodiscard]] int rank(std::size_t i) const {
    const Event& event = events_[i];
    const auto [distance, write] = reaches_[i];
    if (event.note != nullptr) return distance + (is_solitary(i) ? kSolitary : 0);
    if (!has_notes_) return distance;
    if (write == nullptr || distance > kDirectCause) return distance + kUnnoted;
    // Where notes explain some of the variables at fault, the others are most likely scratch space.
    const bool is_scratch = write->kind == Effect::Kind::private_write && notes_explain_variables();
    return distance + (is_scratch ? kUnnoted : kSolitary);
  }

  [[nodiscard]] bool notes_explain_variables() const {
    for (std::size_t i = 0; i < events_.size(); ++i) {
      const auto [distance, write] = reaches_[i];
      if (distance <= kDirectCause && events_[i].note != nullptr && write != nullptr &&
          write->kind == Effect::Kind::private_write) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] Highlight highlight(std::size_t i) const {
    const Event& event = events_[i];
    if (const Effect* note = event.note) return highlight_of(event.step, *note);
    const Effect* write = reaches_[i].write;
    const std::vector<std::string>& stack = event.origin->stack;
    const bool is_private = write != nullptr && write->kind == Effect::Kind::private_write;
    const std::string innermost = stack.empty() ? "" : stack.back();
    return {event.step, plain_sentence(*event.origin, write),
            is_private ? write->function : innermost};
  }

  [[nodiscard]] bool is_repeat(const Highlight& a, const Highlight& b) const {
    return a.text == b.text && trace_.steps[a.step].process == trace_.steps[b.step].process;
  }

  const Trace& trace_;
  std::vector<Event> events_;
  std::vector<Reach> reaches_;
  std::set<std::pair<int, std::size_t>> frontier_;
  std::set<std::string_view> failing_;
  bool has_notes_ = false;
};

}  // namespace

Highlight highlight_of(std::size_t step, const Effect& note) {
  return {step, (note.name == kErrorNote ? "raises " : "") + note.value, note.function,
          note.is_fault()};
}

std::vector<Highlight> summarize(const Trace& trace, std::size_t most) {
  if (trace.build) return last_notes(trace, most);
  std::vector<Highlight> highlights = Slice(trace).nearest(most);
  if (trace.failure->moment != Moment::step || highlights.empty()) return highlights;

  // The last event may be a mere preliminary, in another function than the one that fails.
  for (const Effect& effect : trace.steps.back().effects) {
    if (effect.kind != Effect::Kind::fail || effect.function == highlights.back().function) {
      continue;
    }
    if (highlights.size() >= most) highlights = Slice(trace).nearest(most - 1);
    highlights.push_back({trace.steps.size() - 1, deed_text(effect.name), effect.function});
  }
  return highlights;
}

}  // namespace walsim::sim
