#include <gtest/gtest.h>

#include <algorithm>

#include "sim/base/hooks.hpp"
#include "sim/process/alike.hpp"
#include "sim/process/lock.hpp"
#include "sim/search/search.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::sim {
namespace {

constexpr Timer kNap{"timer"};

StateCount count(const Builder& build, bool reduce) {
  const SearchResult result = search(build, {.strategy = Strategy::sets, .reduce = reduce});
  EXPECT_EQ(result.outcome, Outcome::holds);
  return result.states;
}

// Random walks all but never get through this, so what follows it comes as news to the search.
bool guess_a_long_password() {
  return scope([] {
    for (std::uint32_t i = 0; i < 30; ++i) {
      if (atomic({.operation = "guess"}, [] { return choose("bit", 2); }) != i % 2) return false;
    }
    return true;
  });
}

struct Account {
  explicit Account(System& system) : lock(system, "lock"), balance(system, "balance") {
    for (const char* name : {"a", "b"}) {
      system.spawn(name, [this] {
        lock.acquire();
        balance.store(balance.load() + 1);
        balance.store(balance.load() - 1);
        lock.release();
      });
    }
  }

  Lock lock;
  Cell<int> balance;
};

// Whether `intruder` finds anything amiss, once it has made its way in.
Outcome with_intruder(const std::function<bool(Account&)>& intruder) {
  const auto build = [&](System& system) {
    auto& account = system.make<Account>(system);
    system.spawn("intruder", [&] {
      if (guess_a_long_password() && intruder(account)) fail("amiss", "");
    });
  };
  return search(build, {.strategy = Strategy::sets}).outcome;
}

TEST(Fusion, ACriticalSectionBecomesOneStep) {
  const auto build = [](System& system) { system.make<Account>(system); };
  EXPECT_EQ(count(build, true), 4);
  EXPECT_EQ(count(build, false), 24);
}

TEST(Fusion, ALateReadWithoutTheLockSeesInside) {
  EXPECT_EQ(with_intruder([](Account& account) { return account.balance.load() != 0; }),
            Outcome::violated);
  EXPECT_EQ(with_intruder([](Account& account) {
              account.lock.acquire();
              return account.balance.load() != 0;
            }),
            Outcome::holds);
}

TEST(Fusion, ALateAttemptOnTheLockCanFail) {
  EXPECT_EQ(with_intruder([](Account& account) { return !account.lock.acquire_or_wait(); }),
            Outcome::violated);
}

TEST(Fusion, ALateReleaseOfAnothersLockBreaksIt) {
  EXPECT_EQ(with_intruder([](Account& account) {
              account.lock.release();
              account.lock.acquire();
              return account.balance.load() != 0;
            }),
            Outcome::violated);
}

TEST(Fusion, ARestartCanComeBetweenTwoPrivateStores) {
  const auto build = [](System& system) {
    auto& halves = system.make<CellArray<int>>(system, "half", 2);
    const ProcessId writer = system.spawn("writer", [&halves] {
      if (halves[0].load() != halves[1].load()) fail("torn", "");
      halves[0].store(1);
      halves[1].store(1);
    });
    system.spawn("killer", [writer] { atomic({.operation = "kill"}, [&] { restart(writer); }); });
  };
  EXPECT_EQ(search(build, {.strategy = Strategy::sets}).outcome, Outcome::violated);
}

// Sleepers queue for a ticket, and give up when their timer runs out. A waker hands tickets out.
struct WaitingRoom {
  struct Shape {
    std::vector<std::size_t> groups;
    int tickets = 2;
    bool favours_the_first = false;
    std::size_t crowd_that_fails = SIZE_MAX;  // the last ticket must not leave so many waiting
    std::vector<ProcessId> order_that_fails{};
  };

  WaitingRoom(System& system, const Shape& shape) : queue(system, "queue") {
    Alike& alike = Alike::in(system);
    alike.queues.push_back({&queue, [this] { return queue.get(); }});
    for (const std::size_t size : shape.groups) {
      alike.groups.emplace_back();
      while (alike.groups.back().size() < size) alike.groups.back().push_back(add_sleeper(system));
    }
    system.spawn("waker", [this, shape] { hand_out(shape); });
  }

  ProcessId add_sleeper(System& system) {
    auto& ticket = system.make<Cell<int>>(system, "ticket", 0, tickets.size());
    tickets.push_back(&ticket);
    const ProcessId id = system.spawn("sleeper", [this, &ticket] {
      for (;;) {
        at("join");
        queue.update([](auto& list) { list.push_back(self()); });
        wait({.operation = "wait", .ready = [&] { return ticket.get() != 0; }, .timer = &kNap});
        at("leave");
        queue.update([](auto& list) { std::erase(list, self()); });
        if (ticket.load() == 1) return;
      }
    });
    ticket.belongs_to(id);
    return id;
  }

  void hand_out(const Shape& shape) {
    for (int number = 1; number <= shape.tickets; ++number) {
      at("next", number);
      queue.await([](const auto& list) { return !list.empty(); });
      const auto head = queue.update([&](auto& list) -> std::optional<ProcessId> {
        if (list.empty()) return std::nullopt;
        if (list == shape.order_that_fails) fail("order", "");
        const ProcessId first = list.front();
        list.erase(list.begin());
        if (number == shape.tickets && list.size() >= shape.crowd_that_fails) fail("crowd", "");
        return first;
      });
      if (head) tickets[shape.favours_the_first ? 0 : index(*head)]->store(number);
    }
  }

  Cell<std::vector<ProcessId>> queue;
  std::vector<Cell<int>*> tickets;
};

Builder waiting_room(const WaitingRoom::Shape& shape) {
  return [shape](System& system) { system.make<WaitingRoom>(system, shape); };
}

// States and vectors, without fusion and with many collections.
std::pair<StateCount, std::size_t> explore(const Builder& build, bool use_symmetry) {
  const SearchOptions options;
  Budget budget(options);
  Automata automata(build);
  StateSpace space(automata, budget);
  Symmetry symmetry(space, budget, use_symmetry);
  Survey survey(space, budget, space.initial());
  SetSearch sets(space, budget, survey, symmetry, {.least_garbage = 0});
  sets.run();
  EXPECT_FALSE(sets.violated());
  return {sets.states(), sets.vectors().all().size()};
}

TEST(Symmetry, CountsTheSameStatesInFewerVectors) {
  const auto [states, vectors] = explore(waiting_room({.groups = {4}}), false);
  EXPECT_EQ(vectors, 1 + 4 + 4 * 3 + 4 * 3 * 2 + 4 * 3 * 2);
  EXPECT_EQ(explore(waiting_room({.groups = {4}}), true), std::pair(states, std::size_t{5}));

  const Builder mixed = waiting_room({.groups = {2, 1, 2}});
  EXPECT_EQ(explore(mixed, true).first, explore(mixed, false).first);
}

TEST(Symmetry, AFalseClaimIsDropped) {
  const Builder build = waiting_room({.groups = {3}, .favours_the_first = true});
  EXPECT_THROW(explore(build, true), NotAlike);
  const SearchResult result = search(build, {});
  EXPECT_EQ(result.outcome, Outcome::holds);
  EXPECT_GT(result.states, 0);
}

TEST(Symmetry, ATrueClaimIsProved) {
  const SearchResult result = search(waiting_room({.groups = {4}}), {});
  EXPECT_EQ(result.doubts.value().size(), Hooks::obstacle() != nullptr ? 1 : 0);
}

TEST(Symmetry, AClaimThatIsTooLargeToProveIsADoubt) {
  const SearchResult result = search(waiting_room({.groups = {6}, .tickets = 1}), {});
  EXPECT_EQ(result.doubts.value().back(), "that alike processes can trade places was only sampled");
}

// It is ten swaps away from the order that the search keeps.
TEST(Symmetry, AClaimThatIsFalseForOneOrderIsDropped) {
  WaitingRoom::Shape shape{.groups = {5}, .tickets = 1};
  for (std::uint32_t id = 5; id-- > 0;) shape.order_that_fails.push_back(ProcessId{id});
  const SearchResult result =
      search(waiting_room(shape), {.strategy = Strategy::sets, .most_states_for_shortest = 0});
  EXPECT_EQ(result.outcome, Outcome::violated);
}

// search() confirms the trace on the real code, and throws if it does not fail there.
TEST(Symmetry, ATraceLeadsBackThroughTheRenamings) {
  for (std::size_t crowd = 0; crowd <= 4; ++crowd) {
    const SearchResult result =
        search(waiting_room({.groups = {4}, .tickets = 3, .crowd_that_fails = crowd}),
               {.strategy = Strategy::sets, .most_states_for_shortest = 0});
    EXPECT_EQ(result.outcome, crowd < 4 ? Outcome::violated : Outcome::holds);
    EXPECT_FALSE(result.shortest);
  }
}

}  // namespace
}  // namespace walsim::sim
