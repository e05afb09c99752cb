// Small random programs, as data: to build a System from, and to explore by brute force.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/obligation.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim::generated {

constexpr int kValues = 3;
constexpr int kMostCounted = 40;
constexpr std::size_t kCells = 4;
constexpr std::size_t kLock = kCells;  // where the reference keeps the lock

enum class Op : std::uint8_t {
  load,
  store,
  add,
  copy,  // in one step, from the next cell
  pick,
  jump_if,
  await,
  await_or_time_out,
  await_watched,  // and at rest, fails if the next cell has the value
  expect_not,
  restart,
  acquire,
  release,
  owe,  // opens the ticket of the first process
  pay,
  dawdle,

  // These use a variable that the process leaves out of its key.
  hide,
  count,  // unless the cell has the value
  reveal,
  expect_hidden_not,
};

struct Instruction {
  Op op;
  std::size_t cell;
  int value;
  std::size_t target;  // an instruction, or for restart a process
};

struct Program {
  std::vector<std::vector<Instruction>> processes;
  std::vector<std::optional<ProcessId>> owners;
  bool forbids_deadlock = false;
  bool hides_on_heap = false;
  std::optional<Deadline> deadline{};  // for that ticket
  bool must_rest = false;
};

inline std::vector<Instruction> generate_process(Random& random, std::size_t processes) {
  constexpr std::array kOps{Op::load,  Op::load,    Op::store,         Op::store,
                            Op::add,   Op::add,     Op::copy,          Op::pick,
                            Op::await, Op::jump_if, Op::await_watched, Op::await_or_time_out};
  std::vector<Instruction> code(2 + random.below(5));
  for (Instruction& each : code) {
    each = {kOps.at(random.below(kOps.size())), random.below(kCells),
            static_cast<int>(random.below(kValues)), random.below(code.size())};
    if (random.below(12) == 0) each.op = Op::expect_not;
    if (random.below(40) == 0) each = {Op::restart, each.cell, each.value, random.below(processes)};
  }
  if (random.below(3) != 0) {
    const std::ptrdiff_t first = random.below(code.size());
    const std::ptrdiff_t last = first + random.below(code.size() - static_cast<std::size_t>(first));
    code.insert(code.begin() + last + 1, {Op::release, 0, 0, 0});
    code.insert(code.begin() + first, {Op::acquire, 0, 0, 0});
  }
  return code;
}

inline Program generate(std::uint64_t seed) {
  Random random(seed);
  Program program;
  const std::size_t processes = 2 + random.below(2);
  while (program.processes.size() < processes) {
    program.processes.push_back(generate_process(random, processes));
  }
  program.owners.resize(kCells);
  for (std::optional<ProcessId>& owner : program.owners) {
    if (random.below(3) == 0) owner = ProcessId{random.below(processes)};
  }
  program.forbids_deadlock = random.below(4) == 0;
  return program;
}

// Critical sections, which mostly keep cells 0 and 1 to themselves: much to fuse, and now and then
// a reason not to. One process looks for one situation.
inline Program generate_guarded(std::uint64_t seed) {
  constexpr std::array kOps{Op::load, Op::store, Op::store, Op::add, Op::add, Op::pick};
  constexpr std::array kMischief{Op::load,    Op::add,     Op::await_or_time_out,
                                 Op::restart, Op::release, Op::await_watched};
  Random random(seed);
  Program program{.processes = std::vector<std::vector<Instruction>>(3),
                  .owners = std::vector<std::optional<ProcessId>>(kCells)};
  const auto any = [&](const auto& ops, std::size_t first_cell) -> Instruction {
    return {ops.at(random.below(ops.size())), first_cell + random.below(2),
            static_cast<int>(random.below(kValues)), random.below(program.processes.size())};
  };
  for (std::vector<Instruction>& code : program.processes) {
    if (random.below(2) == 0) code.push_back(any(kOps, 2));
    code.push_back({Op::acquire, 0, 0, 0});
    for (std::uint32_t left = 2 + random.below(2); left > 0; --left) code.push_back(any(kOps, 0));
    code.push_back({Op::release, 0, 0, 0});
  }
  const auto add_to = [&](std::vector<Instruction>& code, const Instruction& instruction) {
    code.insert(code.begin() + random.below(code.size() + 1), instruction);
  };
  if (random.below(2) == 0) add_to(program.processes[0], any(kMischief, 0));
  add_to(program.processes[2], any(std::array{Op::expect_not}, 0));
  if (random.below(2) == 0) program.owners[random.below(kCells)] = ProcessId{random.below(3)};
  program.forbids_deadlock = random.below(4) == 0;
  return program;
}

// Four processes in a ring, each of which shares a cell with either neighbour.
inline Program generate_ring(std::uint64_t seed) {
  constexpr std::array kOps{
      Op::load, Op::store, Op::add, Op::add, Op::jump_if, Op::await, Op::await_or_time_out};
  Random random(seed);
  Program program{.processes = {}, .owners = std::vector<std::optional<ProcessId>>(kCells)};
  for (std::size_t me = 0; me < kCells; ++me) {
    std::vector<Instruction>& code = program.processes.emplace_back(2 + random.below(2));
    for (std::size_t i = 0; i < code.size(); ++i) {
      code[i] = {kOps.at(random.below(kOps.size())), (me + i % 2) % kCells,
                 static_cast<int>(random.below(kValues)), random.below(code.size())};
    }
    if (random.below(4) == 0) code.push_back({Op::copy, me, 0, 0});
    if (random.below(4) == 0)
      code.push_back({Op::expect_not, me, static_cast<int>(random.below(kValues)), 0});
  }
  program.forbids_deadlock = random.below(8) == 0;
  return program;
}

// Two writers, and a reader that looks for one pair of values in their two cells.
inline Program generate_watched(std::uint64_t seed) {
  constexpr std::array kOps{Op::load, Op::store, Op::store, Op::add};
  Random random(seed);
  const auto value = [&] { return static_cast<int>(random.below(kValues)); };
  Program program{.processes = {}, .owners = std::vector<std::optional<ProcessId>>(kCells)};
  for (int writer = 0; writer < 2; ++writer) {
    for (Instruction& each : program.processes.emplace_back(4)) {
      each = {kOps.at(random.below(kOps.size())), random.below(2), value(), 0};
    }
  }
  program.processes.push_back({{Op::await, random.below(2), value(), 0},
                               {Op::load, 0, 0, 0},
                               {Op::await, 1, value(), 0},
                               {Op::expect_not, random.below(2), value(), 0}});
  return program;
}

// As generate(), but with nothing that can fail.
inline Program generate_safe(std::uint64_t seed) {
  Program program = generate(seed);
  program.forbids_deadlock = false;
  for (std::vector<Instruction>& code : program.processes) {
    for (Instruction& each : code) {
      if (each.op == Op::expect_not || each.op == Op::await_watched) each.op = Op::load;
    }
  }
  return program;
}

// One of the first two processes opens a ticket, and the first closes it.
inline Program generate_indebted(std::uint64_t seed) {
  Program program = generate_safe(seed);
  Random random(~seed);
  std::vector<Instruction>& opener = program.processes[random.below(4) / 3];
  opener.insert(opener.begin() + random.below(2), {Op::owe, 0, 0, 0});
  program.processes[0].push_back({Op::pay, 0, 0, 0});
  program.must_rest = random.below(3) == 0;
  program.deadline = random.below(2) == 0 ? Deadline::bounded : Deadline::eventually;
  return program;
}

// The program as processes of the engine.
class Machine {
 public:
  Machine(System& system, const Program& program)
      : cells_(system, "cell", kCells), lock_(system, "lock"), debt_(system, "debt") {
    for (const std::vector<Instruction>& code : program.processes) {
      system.spawn("p" + std::to_string(system.processes().size()),
                   [this, code, on_heap = program.hides_on_heap] {
                     std::vector<int> heap(on_heap ? 1 : 0);
                     int local = 0;
                     run(code, on_heap ? heap[0] : local);
                   });
    }
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      if (const auto owner = program.owners[cell]) cells_[cell].belongs_to(*owner);
    }
    if (program.forbids_deadlock) system.forbid_deadlock("deadlock");
    if (program.must_rest) Liveness::of(system).rest_property = "restless";
    if (!program.deadline) return;
    Liveness::of(system).obligations.push_back({"debt",
                                                *program.deadline,
                                                ProcessId{0},
                                                &debt_,
                                                [](Ticket) { return "pay"; },
                                                {{ProcessId{1}, &debt_}}});
  }

 private:
  void run(const std::vector<Instruction>& code, int& hidden) {
    int reg = 0;
    for (std::size_t pc = 0; pc < code.size();) {
      at("next", pc, reg);
      const Instruction& now = code[pc++];
      reg = now.op < Op::dawdle ? execute(now, reg) : use_hidden(now, reg, hidden);
      if (now.op == Op::jump_if && reg == now.value) pc = now.target;
    }
  }

  int execute(const Instruction& now, int reg) {
    static constexpr Timer kTimer{"timer"};
    Cell<int>& cell = cells_[now.cell];
    Cell<int>& next = cells_[(now.cell + 1) % kCells];
    const auto holds = [&] { return cell.get() == now.value; };
    switch (now.op) {
      case Op::load:
      case Op::jump_if:
        return cell.load();
      case Op::store:
        cell.store((reg + now.value) % kValues);
        break;
      case Op::add:
        cell.update([](int& value) { value = (value + 1) % kValues; });
        break;
      case Op::copy:
        atomic({.operation = "copy"}, [&] { cell.set(next.get()); });
        break;
      case Op::pick:
        return atomic({.operation = "pick"},
                      [&] { return choose("look?", 2) == 1 ? cell.get() : reg; });
      case Op::await:
        wait({.operation = "wait", .ready = holds, .idle = now.target == 0});
        break;
      case Op::await_or_time_out:
        return wait({.operation = "wait", .ready = holds, .timer = &kTimer}) ? reg : 0;
      case Op::await_watched: {
        const WhenAtRest check([&] {
          if (next.get() == now.value) fail("rest", "");
        });
        wait({.operation = "wait", .ready = holds, .timer = &kTimer});
        break;
      }
      case Op::expect_not:
        if (cell.load() == 2 && reg == now.value) fail("step", "");
        break;
      case Op::restart:
        cell.store(now.value);
        restart(static_cast<ProcessId>(now.target));
        break;
      case Op::acquire:
        lock_.acquire();
        break;
      case Op::release:
        lock_.release();
        break;
      case Op::owe:
      case Op::pay:
        debt_.store(now.op == Op::owe ? Tickets::one() : Tickets{});
        break;
      default:
        break;
    }
    return reg;
  }

  int use_hidden(const Instruction& now, int reg, int& hidden) {
    const bool looks = now.op == Op::hide || now.op == Op::count;
    const int seen =
        atomic({.operation = "look"}, [&] { return looks ? cells_[now.cell].get() : 0; });
    if (now.op == Op::hide) hidden = seen;
    if (now.op == Op::count && seen != now.value && hidden < kMostCounted) ++hidden;
    if (now.op == Op::expect_hidden_not && hidden == now.value) fail("step", "");
    return now.op == Op::reveal ? hidden % kValues : reg;
  }

  CellArray<int> cells_;
  Lock lock_;
  Cell<Tickets> debt_;
};

inline Builder builder(const Program& program) {
  return [program](System& system) { system.make<Machine>(system, program); };
}

}  // namespace walsim::sim::generated
