// The memory models against a second definition, and the rules that they keep with the engine.
#include "sim/process/memory/memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "sim/process/execution.hpp"
#include "sim/process/lock.hpp"
#include "sim/search/safety/safety.hpp"
#include "sim/search/search.hpp"

namespace walsim::sim {
namespace {

enum class Kind : std::uint8_t { load, store, read_barrier, write_barrier, full_barrier };

struct Instruction {
  Kind kind;
  std::size_t cell = 0;
  int value = 0;
};

constexpr std::size_t kCells = 3;
constexpr std::size_t kLength = 4;

using Program = std::vector<std::vector<Instruction>>;

// The final value of each cell, and then what each instruction has loaded.
using Values = std::vector<int>;

std::size_t slot(std::size_t process, std::size_t i) { return kCells + process * kLength + i; }

Program random_program(std::mt19937& random) {
  Program program(2);
  int stores = 0;
  for (auto& list : program) {
    for (std::size_t i = 0; i < kLength; ++i) {
      const auto draw = random() % 11;
      const Kind kind = draw < 8 ? static_cast<Kind>(draw % 2) : static_cast<Kind>(draw - 6);
      list.push_back({kind, random() % 5 % kCells, ++stores});
    }
  }
  return program;
}

// Has no buffers and no old values: a process performs its accesses on one memory, in any order
// that the model's table of reorderings allows.
class Reference {
 public:
  Reference(const Program& program, MemoryModel model) : program_(program), model_(model) {
    explore(Values(slot(program.size(), 0)), 0);
  }

  std::set<Values> outcomes;

 private:
  static unsigned bit(std::size_t process, std::size_t i) { return 1U << slot(process, i); }
  static bool is_access(const Instruction& one) { return one.kind <= Kind::store; }

  [[nodiscard]] bool may_pass(const std::vector<Instruction>& list, std::size_t early,
                              std::size_t late) const {
    const auto fenced = [&](Kind kind) {
      return std::any_of(&list[early], &list[late], [&](auto& one) { return one.kind == kind; });
    };
    if (fenced(Kind::full_barrier)) return false;
    if (list[early].kind != list[late].kind) return list[late].kind == Kind::load;
    if (model_ == MemoryModel::tso || list[early].cell == list[late].cell) return false;
    return !fenced(list[late].kind == Kind::load ? Kind::read_barrier : Kind::write_barrier);
  }

  void perform(Values values, unsigned done, std::size_t process, std::size_t i) {
    const std::vector<Instruction>& list = program_[process];
    int seen = values[list[i].cell];
    for (std::size_t early = 0; early < i; ++early) {
      if (!is_access(list[early]) || (done & bit(process, early)) != 0) continue;
      if (!may_pass(list, early, i)) return;
      if (list[early].cell == list[i].cell) seen = list[early].value;
    }
    if (list[i].kind == Kind::load) values[slot(process, i)] = seen;
    if (list[i].kind == Kind::store) values[list[i].cell] = list[i].value;
    explore(values, done | bit(process, i));
  }

  void explore(const Values& values, unsigned done) {
    if (!visited_.emplace(values, done).second) return;
    bool finished = true;
    for (std::size_t process = 0; process < program_.size(); ++process) {
      for (std::size_t i = 0; i < kLength; ++i) {
        if (!is_access(program_[process][i]) || (done & bit(process, i)) != 0) continue;
        finished = false;
        perform(values, done, process, i);
      }
    }
    if (finished) outcomes.insert(values);
  }

  const Program& program_;
  MemoryModel model_;
  std::set<std::pair<Values, unsigned>> visited_;
};

int run(const Instruction& one, CellArray<int>& cells) {
  if (one.kind == Kind::load) return cells[one.cell].load();
  if (one.kind == Kind::store) cells[one.cell].store(one.value);
  if (one.kind == Kind::read_barrier) barrier({Fence::read, "test"});
  if (one.kind == Kind::write_barrier) barrier({Fence::write, "test"});
  if (one.kind == Kind::full_barrier) barrier({Fence::full, "test"});
  return 0;
}

// Each of `allowed` is a goal, and any other outcome a violation. The first `locked` instructions
// of each process run under a lock.
void build(System& system, const Program& program, const std::set<Values>& allowed,
           std::size_t locked = 0) {
  auto& lock = system.make<Lock>(system, "lock");
  auto& cells = system.make<CellArray<int>>(system, "x", kCells);
  auto& loaded = system.make<Cell<Values>>(system, "loaded", Values(slot(program.size(), 0)));
  auto& running = system.make<Cell<std::size_t>>(system, "running", program.size());
  for (const Values& outcome : allowed) system.add_goal(show(outcome));
  for (std::size_t process = 0; process < program.size(); ++process) {
    system.spawn("p" + std::to_string(process), [&, process, locked] {
      Values mine;
      if (locked > 0) lock.acquire();
      for (const Instruction& one : program[process]) {
        mine.push_back(run(one, cells));
        if (mine.size() == locked) lock.release();
      }
      atomic({.operation = "finish"}, [&] {
        std::ranges::copy(mine, &loaded.edit()[slot(process, 0)]);
        if (--running.edit() > 0) return;
        Values outcome = loaded.get();
        for (std::size_t i = 0; i < kCells; ++i) outcome[i] = cells[i].get();
        const auto found = allowed.find(outcome);
        if (found == allowed.end()) return fail("allowed", show(outcome));
        reach(static_cast<GoalId>(std::distance(allowed.begin(), found)));
      });
    });
  }
}

Builder under(MemoryModel model, Builder build) {
  return [model, build = std::move(build)](System& system) {
    build(system);
    system.make<Memory>(system, model, "");
  };
}

SearchResult state_by_state(const Builder& system) {
  return search_safety(system, {.strategy = Strategy::bfs, .reduce = false});
}

SearchResult with_every_reduction(const Builder& system) {
  return search(system, {.strategy = Strategy::sets});
}

// Programs in which `weak` has more outcomes than `tso`.
std::vector<Program> telling_programs(std::size_t count) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::vector<Program> programs;
  while (programs.size() < count) {
    Program program = random_program(random);
    const Reference weak(program, MemoryModel::weak);
    if (weak.outcomes != Reference(program, MemoryModel::tso).outcomes) {
      programs.push_back(std::move(program));
    }
  }
  return programs;
}

constexpr std::size_t kPrograms = 25;

TEST(Memory, RandomProgramsHaveExactlyTheOutcomesOfTheReference) {
  for (const Program& program : telling_programs(kPrograms)) {
    for (const MemoryModel model : {MemoryModel::tso, MemoryModel::weak}) {
      const std::set<Values> allowed = Reference(program, model).outcomes;
      const Builder system = under(model, [&](System& empty) { build(empty, program, allowed); });
      for (const SearchResult& result : {state_by_state(system), with_every_reduction(system)}) {
        EXPECT_EQ(result.outcome, Outcome::holds) << result.violation.value_or(Violation{}).message;
        EXPECT_EQ(result.goals_missed, std::vector<std::string>{});
      }
    }
  }
}

TEST(Memory, FusingStepsUnderALockLosesNoOutcome) {
  std::size_t turn = 0;
  std::size_t forbidden_by_the_lock = 0;
  for (const Program& program : telling_programs(kPrograms)) {
    const std::size_t locked = 1 + turn++ % kLength;
    for (const MemoryModel model : {MemoryModel::tso, MemoryModel::weak}) {
      const std::set<Values> unlocked = Reference(program, model).outcomes;
      const Builder system =
          under(model, [&](System& empty) { build(empty, program, unlocked, locked); });
      const SearchResult reduced = with_every_reduction(system);
      EXPECT_EQ(reduced.outcome, Outcome::holds);
      EXPECT_EQ(reduced.goals_missed, state_by_state(system).goals_missed);
      forbidden_by_the_lock += reduced.goals_missed.size();
    }
  }
  EXPECT_GT(forbidden_by_the_lock, 0U);
}

struct AddToDigit {
  int amount;
  void operator()(int& value) const { value += amount; }
  [[nodiscard]] auto fields() const { return std::tie(amount); }
};

TEST(Memory, HeldStoresToPartsOfACellAllArrive) {
  const auto two_writers = [](System& system) {
    auto& digits = system.make<Cell<int>>(system, "digits");
    auto& done = system.make<Cell<int>>(system, "done");
    for (const int amount : {1, 10}) {
      system.spawn(std::to_string(amount), [&, amount] {
        digits.store_part(AddToDigit{amount});
        if (digits.load() / amount % 10 != 1) fail("sees-own-store", "");
        if (done.update([](int& count) { return ++count; }) < 2) return;
        if (digits.load() != 11) fail("all-arrive", "");
      });
    }
  };
  EXPECT_EQ(search(under(MemoryModel::weak, two_writers), {}).outcome, Outcome::holds);
}

TEST(Memory, NoStoreIsHeldWhileItsProcessWaitsOrOnceItHasEnded) {
  const auto handshake = [](System& system) {
    auto& ping = system.make<Cell<bool>>(system, "ping");
    auto& pong = system.make<Cell<bool>>(system, "pong");
    const auto is_set = [](bool value) { return value; };
    system.spawn("asker", [&, is_set] {
      ping.store(true);
      pong.await(is_set);
    });
    system.spawn("answerer", [&, is_set] {
      ping.await(is_set);
      pong.store(true);
    });
    system.forbid_deadlock("no-deadlock");
  };
  EXPECT_EQ(search_safety(under(MemoryModel::tso, handshake), {}).outcome, Outcome::holds);
}

TEST(Memory, ARestartDropsHeldStores) {
  System system;
  auto& cell = system.make<Cell<int>>(system, "cell");
  const ProcessId writer = system.spawn("writer", [&] { cell.store(1); });
  const ProcessId killer =
      system.spawn("killer", [&] { atomic({.operation = "kill"}, [&] { restart(writer); }); });
  system.make<Memory>(system, MemoryModel::tso, "");
  Execution run(system);
  run.start();
  run.step({writer, {1}});
  EXPECT_EQ(run.process(writer).next()->operation, "drain");
  run.step(killer);
  EXPECT_EQ(run.process(writer).next()->operation, "store");
  EXPECT_EQ(cell.get(), 0);
}

}  // namespace
}  // namespace walsim::sim
