// Liveness and bounds of whole systems whose answers are known from the textbooks or by counting.

#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/process/alike.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/obligation.hpp"
#include "sim/search/liveness/worst_case.hpp"
#include "sim/search/search.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"

namespace walsim::sim {
namespace {

constexpr Timer kPoll{"poll", std::chrono::seconds(2)};

using Protocol = std::function<void(std::size_t me)>;

// Two processes that want the critical section again and again.
void add_contenders(System& system, const Protocol& enter, const Protocol& leave) {
  auto& inside = system.make<Cell<int>>(system, "inside");
  for (const std::size_t me : {0U, 1U}) {
    const std::string name = me == 0 ? "a" : "b";
    auto& trying = system.make<Cell<Tickets>>(system, name + ".trying");
    const ProcessId id = system.spawn(name, [=, &inside, &trying] {
      for (;;) {
        at("outside");
        trying.store(Tickets::one());
        scope([&] { enter(me); });
        atomic({.operation = "enter"}, [&] {
          trying.set({});
          if (++inside.edit() > 1) fail("mutual-exclusion", "both are inside");
        });
        inside.update([](int& count) { --count; });
        leave(me);
      }
    });
    trying.belongs_to(id);
    Liveness::of(system).obligations.push_back(
        {"starvation-free", Deadline::eventually, id, &trying, [](Ticket) { return "enter"; }});
  }
}

// If not `yields_turn`, each takes the turn for itself.
Builder peterson(bool yields_turn) {
  return [=](System& system) {
    auto& wants = system.make<CellArray<bool>>(system, "wants", std::size_t{2});
    auto& turn = system.make<Cell<std::size_t>>(system, "turn");
    const auto enter = [=, &wants, &turn](std::size_t me) {
      wants[me].store(true);
      turn.store(yields_turn ? 1 - me : me);
      while (wants[1 - me].load() && turn.load() != me) at("spin");
    };
    add_contenders(system, enter, [&](std::size_t me) { wants[me].store(false); });
  };
}

void test_and_set(System& system) {
  auto& held = system.make<Cell<bool>>(system, "held");
  const auto enter = [&](std::size_t /*me*/) {
    while (held.update([](bool& value) { return std::exchange(value, true); })) at("spin");
  };
  add_contenders(system, enter, [&](std::size_t /*me*/) { held.store(false); });
}

// A waiter is ready only now and then, which weak fairness does not reward.
void blocking_lock(System& system) {
  auto& lock = system.make<Lock>(system, "lock");
  add_contenders(
      system, [&](std::size_t /*me*/) { lock.acquire(); },
      [&](std::size_t /*me*/) { lock.release(); });
}

enum class Waits : std::uint8_t { for_the_bell, by_polling, by_spinning };

void wait_for(const Cell<bool>& bell, Waits waits) {
  if (waits == Waits::for_the_bell) return bell.await([](bool rung) { return rung; });
  while (!bell.load()) {
    if (waits == Waits::by_polling) sleep(kPoll);
    at("again");
  }
}

// A client asks and rings. Each of two servers then takes a lock, works for 3 steps and answers.
Builder service(Waits waits, Deadline deadline, std::uint64_t limit = 0) {
  return [=](System& system) {
    auto& bell = system.make<Cell<bool>>(system, "bell");
    auto& lock = system.make<Lock>(system, "lock");
    auto& work = system.make<Cell<int>>(system, "work");
    auto& unrung = system.make<Cell<Tickets>>(system, "unrung");
    auto& asked = system.make<CellArray<Tickets>>(system, "asked", std::size_t{2});
    const ProcessId client = system.spawn("client", [&] {
      atomic({.operation = "ask"}, [&] {
        for (Cell<Tickets>* cell : {&unrung, &asked[0], &asked[1]}) cell->set(Tickets::one());
      });
      atomic({.operation = "ring"}, [&] {
        bell.set(true);
        unrung.set({});
      });
      wait({.operation = "hang up"});
    });
    std::vector<ProcessId> servers;
    for (const std::size_t me : {0U, 1U}) {
      servers.push_back(system.spawn(me == 0 ? "server1" : "server2", [&, waits, me] {
        wait_for(bell, waits);
        at("rung");
        lock.acquire();
        for (const int stage : {1, 2, 0}) work.store(stage);
        lock.release();
        asked[me].store({});
      }));
      asked[me].belongs_to(servers.back());
      Liveness::of(system).obligations.push_back({"answers",
                                                  deadline,
                                                  servers.back(),
                                                  &asked[me],
                                                  [](Ticket) { return "answer"; },
                                                  {{client, &unrung}},
                                                  limit});
    }
    Alike::in(system).groups.push_back(servers);
  };
}

// No choice of search or of reductions may change a verdict or a bound. The automatic one tries
// stopwatches before the graph.
class LivenessSearch : public testing::TestWithParam<std::tuple<Strategy, bool>> {
 protected:
  static SearchResult run(const Builder& build, SearchOptions options = {}) {
    std::tie(options.strategy, options.reduce) = GetParam();
    if (options.strategy == Strategy::automatic) options.most_states_for_graph = 0;
    return search(build, options);
  }

  // The failure of a run that the real processes have repeated from its trace.
  static Failure failure_of(const Builder& build) {
    const SearchResult result = run(build);
    EXPECT_EQ(result.outcome, Outcome::violated);
    const Trace trace = record_witness(build, {result.schedule, result.loop_start});
    const Replay replay = replay_exactly(build, trace);
    EXPECT_FALSE(replay.divergence);
    return replay.trace.failure.value_or(Failure{});
  }
};

INSTANTIATE_TEST_SUITE_P(Ways, LivenessSearch,
                         testing::Values(std::tuple(Strategy::sets, true),
                                         std::tuple(Strategy::sets, false),
                                         std::tuple(Strategy::bfs, true),
                                         std::tuple(Strategy::automatic, true)));

TEST_P(LivenessSearch, PetersonsLockIsStarvationFree) {
  EXPECT_EQ(run(peterson(true)).outcome, Outcome::holds);
  EXPECT_EQ(failure_of(peterson(false)).violation.property, "mutual-exclusion");
}

TEST_P(LivenessSearch, ATestAndSetLockIsNot) {
  const Failure failure = failure_of(test_and_set);
  EXPECT_EQ(failure.violation.property, "starvation-free");
  EXPECT_EQ(failure.moment, Failure::Moment::loop);
  EXPECT_NE(failure.violation.message.find("a and b can repeat"), std::string::npos);
}

TEST_P(LivenessSearch, NorIsALockWithoutAQueue) {
  const Failure failure = failure_of(blocking_lock);
  EXPECT_EQ(failure.violation.property, "starvation-free");
  EXPECT_EQ(failure.moment, Failure::Moment::loop);
}

// One step to ring, and seven of the server's own. Fusion would take five of those as one.
TEST_P(LivenessSearch, ABoundCountsEveryStepOfTheDebtorAndItsHelper) {
  const Builder build = service(Waits::for_the_bell, Deadline::bounded, 8);
  const SearchResult result = run(build);
  ASSERT_EQ(result.worst_cases.size(), 1U);
  EXPECT_EQ(result.worst_cases[0].steps, 8U);
  EXPECT_EQ(confirm_worst_case(build, result.worst_cases[0]).counted.size(), 8U);
  EXPECT_EQ(failure_of(service(Waits::for_the_bell, Deadline::bounded, 7)).violation.message,
            "server1 has yet to answer, and the limit of 7 steps is used up");
}

TEST_P(LivenessSearch, ATimeoutIsSoonEnoughOnlyWithoutABound) {
  EXPECT_EQ(run(service(Waits::by_polling, Deadline::eventually)).outcome, Outcome::holds);
  EXPECT_EQ(failure_of(service(Waits::by_polling, Deadline::bounded)).violation.message,
            "server1 has yet to answer, and nothing happens before a timeout (poll, 2 s)");
}

TEST_P(LivenessSearch, SpinningEndsUnderFairnessButHasNoBound) {
  EXPECT_EQ(run(service(Waits::by_spinning, Deadline::eventually)).outcome, Outcome::holds);
  const Failure failure = failure_of(service(Waits::by_spinning, Deadline::bounded));
  EXPECT_EQ(failure.moment, Failure::Moment::loop);
  EXPECT_NE(failure.violation.message.find("there is no bound"), std::string::npos);
}

TEST_P(LivenessSearch, ABoundOnPreemptionsIsRefused) {
  EXPECT_THROW(run(peterson(true), {.max_preemptions = 2}), InputError);
}

}  // namespace
}  // namespace walsim::sim
