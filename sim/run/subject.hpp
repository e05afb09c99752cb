// Processes that take one step at a time, with the caller picking who goes next. Schedulers,
// recording, replay and shrinking know no more than this of what they run.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/base/function_ref.hpp"
#include "sim/base/hash.hpp"
#include "sim/base/pinned.hpp"
#include "sim/run/trace_step.hpp"

namespace walsim::sim {

class Subject;

// What a scheduler may know of the step that a process takes next.
struct Pending {
  std::optional<std::size_t> target{};  // numbers the shared thing that it mainly touches
  std::optional<Duration> timeout{};
  bool idle = false;                // there is no work left, so waiting for ever is no deadlock
  bool waits_in_line = false;       // those who wait for its target are woken one at a time
  bool invites_preemption = false;  // it has only been made a step so that others can come first
};

// What a run of real programs has come to.
struct Tally {
  Hash events = 0;
  Hash output = 0;
  std::vector<std::uint64_t> counts{};  // as in Platform::counted
};

// A real process that is stopped, and that a debugger can attach to.
struct Held {
  std::string name;
  int pid = 0;
  std::string program;
  std::string place;
};

// When a violation shows.
enum class Moment : std::uint8_t {
  step,      // in the last step
  rest,      // in a check made once all processes were waiting
  deadlock,  // the same, and no timer helps
  loop,      // the steps since the start of a loop can repeat for ever
};

// A violation, and the process that it is laid to.
struct Breach {
  Violation violation;
  ProcessId process;
};

// Hears of each step of a subject, which must outlive it.
class Observer : Pinned {
 public:
  explicit Observer(Subject& subject);
  virtual ~Observer();

  virtual void before_step(ProcessId /*id*/) {}
  virtual void answered(std::string_view /*question*/, std::uint32_t /*count*/,
                        std::uint32_t /*answer*/) {}
  virtual void after_step(ProcessId /*id*/) {}

 protected:
  Subject& subject_;
};

// The processes from 0 up to a count, so that a loop over them survives the addition of another.
struct ProcessIds {
  struct Iterator {
    ProcessId operator*() const { return static_cast<ProcessId>(at); }
    void operator++() { ++at; }
    bool operator==(const Iterator&) const = default;
    std::size_t at;
  };

  [[nodiscard]] static Iterator begin() { return {0}; }
  [[nodiscard]] Iterator end() const { return {count}; }
  [[nodiscard]] std::size_t size() const { return count; }

  std::size_t count;
};

// The same moves must give the same run. A new kind needs only the pure virtual functions. Between
// steps, it throws OutOfBudget once the run has met a limit.
class Subject : Pinned {
 public:
  using Answerer = std::function<std::uint32_t(std::string_view question, std::uint32_t count)>;

  virtual ~Subject() = default;

  // Brings every process to its first step.
  virtual void start() = 0;

  // A step may add processes, but none ever leaves the list.
  [[nodiscard]] ProcessIds processes() const { return {names_.size()}; }
  [[nodiscard]] const std::string& name(ProcessId id) const { return names_[index(id)]; }
  [[nodiscard]] virtual Readiness readiness(ProcessId id) const = 0;

  // Nothing once the process has finished.
  [[nodiscard]] virtual std::optional<Pending> pending(ProcessId id) const = 0;

  // The same for the same place in the code, whoever is there. 0 once the process has finished.
  [[nodiscard]] virtual std::uint64_t site(ProcessId id) const = 0;

  // The pending step in words, with its timer and what it waits for. The process must not have
  // finished.
  [[nodiscard]] virtual TraceStep describe(ProcessId id) = 0;

  // Stands for one target, or for all that is shared. While it stays the same, timers achieve
  // nothing.
  [[nodiscard]] virtual Hash shared_hash(std::optional<std::size_t> target) const = 0;

  // Takes one step, unless the process is blocked or finished. Returns which of these it was.
  Readiness step(ProcessId id, std::span<const std::uint32_t> choices = {});
  Readiness step(const Move& move) { return step(move.process, move.choices); }

  // Takes a step of a process that is ready in that way, and then more for as long as `next` says
  // how. That is told the process's readiness after each step, and ends the turn with `blocked`. So
  // does a violation.
  using Turn = FunctionRef<Readiness(Readiness now)>;
  virtual void take_turn(ProcessId id, Readiness how, Turn next);

  // Asks to find a waiting process in woken() once it may be ready. This is how a scheduler of
  // thousands of processes avoids scanning them.
  void park(ProcessId id);

  // Those, and processes that are new or were restarted. The caller clears it.
  [[nodiscard]] std::vector<ProcessId>& woken() { return woken_; }

  // True if no process can go on except by a timeout. Scans them all.
  [[nodiscard]] bool at_rest() const;

  // Whether the run must go on, however little its timers seem to change.
  [[nodiscard]] virtual bool has_work_left() const { return false; }

  // Call it only at rest.
  virtual void check_at_rest() {}

  // Fails if deadlock is forbidden and a process with work left is blocked. Call it only when no
  // timeout can change that.
  void check_deadlock();
  [[nodiscard]] const std::string& deadlock_property() const { return deadlock_property_; }

  // For a subject that can tell its states apart; the first comes before start(). The last says
  // whether the state at begin_loop() is back, and fails if repeating that does harm.
  virtual void expect_loop() {}
  virtual void begin_loop() { loop_start_ = steps_; }
  virtual bool close_loop() { return false; }

  [[nodiscard]] const std::optional<Violation>& violation() const { return violation_; }
  [[nodiscard]] ProcessId violator() const { return violator_; }  // in a deadlock, the first
  [[nodiscard]] Moment moment() const { return moment_; }
  [[nodiscard]] std::size_t loop_start() const { return loop_start_; }

  // Without keep_moves(), only their digest is kept, and memory does not grow with the run.
  void keep_moves() { keeps_moves_ = is_heard_ = true; }
  [[nodiscard]] Schedule& moves() { return moves_; }
  [[nodiscard]] Hash digest() const { return digest_; }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  // For traces. The first call comes before start(); without details, steps take less time.
  virtual void keep_effects(bool /*in_detail*/) {}

  // What the last step did, or the check at rest that has failed since.
  [[nodiscard]] virtual std::vector<Effect> effects() const { return {}; }
  [[nodiscard]] virtual bool has_entered(std::string_view /*function*/) const { return false; }

  // One process's variables, or else the shared ones.
  [[nodiscard]] virtual Values values(std::optional<ProcessId> /*owner*/) const { return {}; }

  // The shared ones again, for programs. Those that are blank are left out.
  [[nodiscard]] virtual Structures structures() const { return {}; }

  // For real programs. The first is a note for a process that could go on while another steps. No
  // step can follow the last.
  [[nodiscard]] virtual std::optional<Effect> preemption_of(ProcessId /*id*/) { return {}; }
  [[nodiscard]] virtual Tally tally() const { return {}; }
  [[nodiscard]] virtual std::vector<Held> hand_over() { return {}; }

  Answerer answerer;                // if set, it answers in place of the moves
  const Duration* clock = nullptr;  // the virtual time, if the scheduler keeps one

 protected:
  // Takes the step. `how` is what readiness() has just said: ready or timeout.
  virtual void perform(ProcessId id, Readiness how) = 0;

  // Promises to wake() a parked process. If false, it is polled after each step.
  virtual bool watch(ProcessId /*id*/) { return false; }

  ProcessId add_process(std::string name);
  void forbid_deadlock(std::string property) { deadlock_property_ = std::move(property); }
  [[nodiscard]] bool is_parked(ProcessId id) const { return parked_[index(id)] != 0; }
  void wake(ProcessId id);

  // Which of `count` ways the step goes. 0 is the uneventful one.
  std::uint32_t ask(std::string_view question, std::uint32_t count);

  // Only the first counts. The moment is that of the call, unless it is given.
  void convict(Breach breach, std::optional<Moment> moment = {});

  // The parts of step() around perform(), for a faster take_turn().
  void mind_limits();
  void begin_step(ProcessId id) {
    parked_[index(id)] = 0;
    ++steps_;
    add_to_digest(index(id));
    if (is_heard_) notify_step_begun(id);
  }
  void end_step(ProcessId id) {
    steps_ended_ = steps_;
    if (is_heard_) notify_step_ended(id);
  }

 private:
  friend class Observer;

  void add_to_digest(std::uint64_t value) { digest_ = (digest_ + value + 1) * 0x9E3779B97F4A7C15U; }
  void notify_step_begun(ProcessId id);
  void notify_step_ended(ProcessId id);

  std::vector<std::string> names_;
  std::vector<std::uint8_t> parked_;
  std::vector<ProcessId> woken_;
  std::vector<Observer*> observers_;
  std::span<const std::uint32_t> choices_;
  Schedule moves_;
  std::string deadlock_property_;
  std::optional<Violation> violation_;
  ProcessId violator_{};
  Moment moment_{};
  bool keeps_moves_ = false;
  bool polls_ = false;     // watch() has refused a parked process
  bool is_heard_ = false;  // keeps_moves_, polls_ or an observer: one test for the common case
  Hash digest_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t steps_ended_ = 0;
  std::uint64_t next_check_ = 0;
  std::size_t loop_start_ = 0;
};

// Makes the same subject every time, not yet started.
using SubjectMaker = std::function<std::unique_ptr<Subject>()>;

}  // namespace walsim::sim
