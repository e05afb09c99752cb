// What WAIT FOR owes its callers: the right answer, and soon.
#include "properties/waiters.hpp"

#include <fmt/core.h>

#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

// One waiter's wait, while it lasts.
struct Wait {
  WaitLSNType type{};
  Lsn target{};
  bool was_reached = false;  // a write position can go back

  bool operator==(const Wait&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(type, target, was_reached); }
};

// Calls `look(process)` whenever a position may have moved. One that was held in a store buffer
// reaches memory without a fact of its own.
template <class Look>
void on_progress(const ServerView& server, const Look& look) {
  on<PositionPublished>(server, [look](const auto& event) { look(event.process); });
  on<LSNWaitersWoken>(server, [look](const auto& event) { look(event.process); });
  on<LSNWaitBegun>(server, [look](const auto& event) { look(event.process); });
}

sim::Cell<Wait>& track_wait(ServerView& server, const ProcessView& waiter, std::string_view name) {
  auto& wait = ghost_until_crash<Wait>(server, fmt::format("{} {}", name, waiter.index()));
  on<LSNWaitBegun>(server, [&](const LSNWaitBegun& begun) {
    if (&begun.process == &waiter) wait.set({begun.type, begun.target});
  });
  return wait;
}

// A ticket opens when the wait ought to end, and is withdrawn if the position goes back. The steps
// of whoever moved it count until it has woken the waiters.
void time_waiter(ServerView& server, const ProcessView& waiter) {
  auto& wait = track_wait(server, waiter, "timed wait");
  auto& due = ghost_of(server, waiter, "due");
  std::vector<sim::Helper> wakers;
  std::vector<sim::Cell<sim::Tickets>*> waking;
  for (const ProcessView* each : server.processes) {
    waking.push_back(&ghost_of(server, *each, "waking " + waiter.name));
    if (each != &waiter) wakers.push_back({each->id, waking.back()});
  }
  sim::Liveness::of(server.system)
      .obligations.push_back({"bounded-wakeup", sim::Deadline::bounded, waiter.id, &due,
                              [](sim::Ticket) { return "end its wait"; }, wakers,
                              server.promises.wakeup_steps});

  const auto settle = [&due, waking] {
    due.set({});
    for (sim::Cell<sim::Tickets>* cell : waking) cell->set({});
  };
  on_progress(server, [&, waking, settle](const ProcessView& mover) {
    const Wait now = wait.get();
    const bool is_open = now.target.valid() && is_due(server, now.type, now.target);
    if (is_open != due.get().empty()) return;
    if (!is_open) return settle();
    due.set(sim::Tickets::one());
    waking[mover.index()]->set(sim::Tickets::one());
  });
  on<LSNWaitersWoken>(server, [&, waking](const LSNWaitersWoken& woken) {
    if (woken.type == wait.get().type) waking[woken.process.index()]->set({});
  });
  const auto end = [&, settle](const auto& event) {
    if (&event.process != &waiter) return;
    wait.set({});
    settle();
  };
  on<LSNWaitEnded>(server, end);
  on<ErrorRaised>(server, end);
}

void judge_answers(ServerView& server, const ProcessView& waiter) {
  auto& wait = track_wait(server, waiter, "judged wait");
  const auto look = [&](const ProcessView& /*mover*/) {
    const Wait now = wait.get();
    if (now.target.valid() && awaited_position(server, now.type) >= now.target) {
      wait.edit().was_reached = true;
    }
  };
  on_progress(server, look);
  on<LSNWaitEnded>(server, [&, look](const LSNWaitEnded& ended) {
    if (&ended.process != &waiter) return;
    look(waiter);
    const bool was_reached = std::exchange(wait.edit(), {}).was_reached;
    const Lsn position = awaited_position(server, ended.type);
    if (ended.reached ? was_reached : position < ended.target) return;
    sim::fail("wait-result-is-right",
              fmt::format("{} says that {} {} {}, but that position is {}", waiter.name,
                          to_string(ended.type), ended.reached ? "has reached" : "never reached",
                          to_string(ended.target), to_string(position)));
  });
}

template <class Watch>
void for_each_waiter(ServerView& server, const Watch& watch) {
  for (const ProcessView* process : server.processes) {
    if (process->type == BackendType::lsn_waiter) watch(server, *process);
  }
}

const sim::Register<sim::Property> waiter_properties{
    property_about(
        {is_whole, has_waiters, "no backend runs WAIT FOR"}, "wait-result-is-right",
        "WAIT FOR succeeds only if its position was reached, and fails only if it is not",
        [](ServerView& server) { for_each_waiter(server, judge_answers); }),
};

const sim::Register<sim::Goal> waiter_goals{
    {"wait-succeeded", "WAIT FOR returned success",
     reached_when<LSNWaitEnded>([](const LSNWaitEnded& ended) { return ended.reached; })},
    {"wait-outlived-recovery", "WAIT FOR ended because recovery had",
     reached_when<LSNWaitEnded>([](const LSNWaitEnded& ended) { return !ended.reached; })},
};

}  // namespace

void time_waiters(ServerView& server) { for_each_waiter(server, time_waiter); }

}  // namespace walsim::properties
