// Schedulers, shrinking, tidying and replay on a subject that has no fibers, cells or System.
#include "sim/run/subject.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "sim/schedule/clock/clock.hpp"
#include "sim/schedule/guided_run.hpp"
#include "sim/schedule/random_run.hpp"
#include "sim/shrink/moves.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/tidy.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::sim {
namespace {

enum class Op : std::uint8_t { fork, chat, lock, read, write, unlock, nap };

constexpr std::array kOpNames = {"fork", "chat", "lock", "read", "write", "unlock", "nap"};

// A parent forks two tellers, which each add to a balance. Each process is a list of operations.
class Bank final : public Subject {
 public:
  explicit Bank(std::vector<Op> teller) : teller_(std::move(teller)) {
    forbid_deadlock("no-deadlock");
  }

  void start() override { spawn("parent", {Op::fork, Op::fork, Op::chat, Op::nap}); }

  [[nodiscard]] Readiness readiness(ProcessId id) const override {
    if (!pending(id)) return Readiness::finished;
    if (next(id) == Op::nap) return Readiness::timeout;
    return next(id) == Op::lock && locked_ ? Readiness::blocked : Readiness::ready;
  }

  [[nodiscard]] std::optional<Pending> pending(ProcessId id) const override {
    if (tasks_[index(id)].done == tasks_[index(id)].program.size()) return std::nullopt;
    return Pending{.timeout = next(id) == Op::nap ? std::optional(kNap) : std::nullopt};
  }

  [[nodiscard]] std::uint64_t site(ProcessId id) const override {
    return pending(id) ? 1 + static_cast<std::uint64_t>(next(id)) : 0;
  }

  [[nodiscard]] TraceStep describe(ProcessId id) override {
    TraceStep step{name(id), kOpNames.at(static_cast<std::size_t>(next(id)))};
    if (next(id) == Op::nap) step.timeout = {"nap", kNap};
    return step;
  }

  [[nodiscard]] Hash shared_hash(std::optional<std::size_t> /*target*/) const override {
    return balance_;
  }

  void check_at_rest() override {
    if (balance_ != paid_) convict({{"no-lost-update", "a payment is missing"}, ProcessId{0}});
  }

  static constexpr Duration kNap = std::chrono::seconds(1);

 private:
  struct Task {
    std::vector<Op> program;
    std::size_t done = 0;
    std::uint64_t seen = 0;
  };

  [[nodiscard]] Op next(ProcessId id) const {
    return tasks_[index(id)].program[tasks_[index(id)].done];
  }

  void spawn(std::string name, std::vector<Op> program) {
    tasks_.push_back({std::move(program)});
    add_process(std::move(name));
  }

  void perform(ProcessId id, Readiness /*how*/) override {
    Task& task = tasks_[index(id)];
    const Op op = task.program[task.done++];
    if (op == Op::lock || op == Op::unlock) locked_ = op == Op::lock;
    if (op == Op::read) task.seen = balance_;
    if (op == Op::write) {
      const std::uint64_t amount = 1 + ask("tip", 3);
      balance_ = task.seen + amount;
      paid_ += amount;
    }
    if (op == Op::fork) spawn("teller" + std::to_string(tasks_.size()), teller_);
  }

  std::vector<Op> teller_;
  std::vector<Task> tasks_;
  bool locked_ = false;
  std::uint64_t balance_ = 0;
  std::uint64_t paid_ = 0;
};

const std::vector<Op> kCareless = {Op::read, Op::chat, Op::write};
const std::vector<Op> kCareful = {Op::lock, Op::read, Op::chat, Op::write, Op::unlock};

std::unique_ptr<Subject> careless_bank() { return std::make_unique<Bank>(kCareless); }

// The moves of the first of 100 runs that fails.
std::optional<Schedule> first_failure(const std::vector<Op>& teller, Policy policy) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Bank bank(teller);
    bank.keep_moves();
    const Ending ending = run_randomly(bank, {seed, policy, 3, 5, 4}, 100);
    if (ending == Ending::violated) return bank.moves();
    EXPECT_EQ(bank.steps(), 4 + 2 * teller.size());
  }
  return std::nullopt;
}

class ForeignSubject : public testing::TestWithParam<Policy> {};

INSTANTIATE_TEST_SUITE_P(Policies, ForeignSubject,
                         testing::Values(Policy::uniform, Policy::sticky, Policy::pct));

TEST_P(ForeignSubject, PassesOrDeadlocksAsItsLockDictates) {
  EXPECT_FALSE(first_failure(kCareful, GetParam()));
  const Trace trace = record_witness(*std::make_unique<Bank>(std::vector{Op::lock}),
                                     {first_failure({Op::lock}, GetParam()).value()});
  EXPECT_EQ(trace.failure.value().moment, Moment::deadlock);
}

TEST_P(ForeignSubject, ARaceIsFoundShrunkTidiedAndReplayed) {
  Schedule moves = first_failure(kCareless, GetParam()).value();
  Effort effort;
  shrink_failure(careless_bank, "no-lost-update", moves, Grain::moves, effort);
  EXPECT_EQ(moves.size(), 9U);
  for (const Move& move : moves)
    EXPECT_EQ(std::ranges::count(move.choices, 0U), move.choices.size());

  const Trace trace = tidy(careless_bank, record_witness(*careless_bank(), {moves}));
  EXPECT_EQ(trace.failure.value().violation.property, "no-lost-update");
  EXPECT_EQ(trace.failure->moment, Moment::rest);
  const Replay again = replay_on(*careless_bank(), read_trace(write_trace(trace)), Fidelity::exact);
  EXPECT_FALSE(again.divergence);
  EXPECT_EQ(again.trace, trace);

  Bank repaired(kCareful);
  const Replay loose = replay_on(repaired, trace, Fidelity::loose);
  EXPECT_TRUE(loose.divergence);
  EXPECT_FALSE(loose.trace.failure);
  EXPECT_EQ(loose.trace.steps.size(), 14U);
}

TEST(Subject, AShrinkDropsWhatTheRaceDoesNotNeed) {
  const std::vector<Op> chatty = {Op::read, Op::write, Op::nap, Op::chat, Op::chat};
  const SubjectMaker make = [&] { return std::make_unique<Bank>(chatty); };
  Schedule moves;
  for (const std::uint32_t id : {0U, 0U, 0U, 0U, 1U, 2U, 1U, 1U, 1U, 1U, 2U, 2U, 2U, 2U}) {
    moves.push_back({ProcessId{id}, {2}});
  }
  Effort effort;
  shrink_failure(make, "no-lost-update", moves, Grain::moves, effort);
  EXPECT_EQ(moves.size(), 7U);
}

TEST(Subject, GuidedRunsFindTheRace) {
  Landmarks landmarks;
  int failures = 0;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    failures += run_guided(*careless_bank(), landmarks, seed, 100) == Ending::violated ? 1 : 0;
  }
  EXPECT_GT(failures, 0);
}

TEST(Subject, TheClockWaitsForItsTimer) {
  Bank bank(kCareful);
  Clock clock(bank, {}, Jitter(0, 0));
  EXPECT_FALSE(clock.run([] { return false; }));
  EXPECT_EQ(clock.elapsed(), Bank::kNap);
  EXPECT_EQ(bank.steps(), 14U);
}

}  // namespace
}  // namespace walsim::sim
