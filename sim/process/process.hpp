// One run of a process's body, a step at a time.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/process/cell.hpp"

namespace walsim::sim {

class Fiber;

namespace detail {

// For a timer to count up. Each step that this thread takes sets it back.
extern constinit thread_local std::atomic<unsigned> ticks_in_step;

}  // namespace detail

// Makes `context` this thread's `current` for as long as it lives. With null, no host or processor
// hears of accesses to cells.
class CurrentScope : Pinned {
 public:
  explicit CurrentScope(Context* context) : outer_(std::exchange(current, context)) {}
  ~CurrentScope() { current = outer_; }

 private:
  Context* outer_;
};

// The innermost call of a Function, from `frame` outwards, or null.
inline const Frame* named_call(const Frame* frame) {
  while (frame != nullptr && frame->function == nullptr) frame = frame->caller;
  return frame;
}

// A store that its process has made, and that no other can see yet.
struct HeldStore {
  CellBase* cell = nullptr;
  Hash change = 0;
  bool whole = true;  // or else to a part of the value
  std::function<void()> apply{};
  std::string text{};   // of the value, while a trace is being made
  bool fenced = false;  // a write barrier follows it

  [[nodiscard]] auto fields() const { return std::tuple(cell->id(), change, whole, fenced); }
};

// What stands between one process and memory, unless that is sequentially consistent.
class Processor {
 public:
  virtual ~Processor() = default;

  // Called between steps. These may take steps themselves.
  virtual void before(const Step& step) = 0;
  virtual void barrier(const Barrier& site) = 0;

  // Called inside a step. A load gets the value to see in place of memory's, if any.
  virtual std::optional<Code> load(CellBase& cell) = 0;
  virtual void store(HeldStore store) = 0;
  virtual void will_write(CellBase& cell) = 0;
};

// Stays on the thread that created it. An exception that escapes from the body reaches the host.
class Process : Pinned, Context {
 public:
  // Runs the body up to its first step. Until then it may touch no cell.
  Process(System& owner, ProcessId process, Host& driver);
  ~Process();

  // Null once the process has finished.
  [[nodiscard]] const Step* next() const { return next_; }

  // Evaluates the next step's guard, whose reads the host may observe.
  Readiness readiness() {
    if (next_ == nullptr) return Readiness::finished;
    if (!next_->ready || guard_holds()) return Readiness::ready;
    return next_->timer != nullptr ? Readiness::timeout : Readiness::blocked;
  }

  // Takes the next step. `how` is what readiness() has just said: ready or timeout.
  // If the process comes to another step, `go_on` is asked on its stack, and it takes that step
  // too unless the answer is `blocked`. That saves two switches.
  void advance(Readiness how, FunctionRef<Readiness()> go_on = {});

  // Runs the innermost WhenAtRest check, if there is one. It changes nothing, but may fail.
  void check_at_rest();
  [[nodiscard]] bool has_check_at_rest() const { return static_cast<bool>(at_rest); }

  // Equal keys promise equal futures. Needs Host::keeps_keys.
  [[nodiscard]] Hash key() const;

  // The named calls in progress, outermost first.
  [[nodiscard]] std::vector<std::string_view> stack() const;

  // The process's Private variables, newest first through PrivateBase::older().
  [[nodiscard]] const PrivateBase* privates() const { return newest_private; }

  [[nodiscard]] const Fiber& fiber() const { return *fiber_; }

  // Lets the process be destroyed without running any more of its code.
  void abandon();

  // The one that is running, or null. It and name() are safe in a signal handler.
  static const Process* active() { return static_cast<const Process*>(current); }
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const Frame* innermost_call() const { return frame; }

  // Ends the running process's turn, and throws `error` at its host. None of the model's catch
  // blocks gets to see it.
  [[noreturn]] static void escape(std::exception_ptr error);

 private:
  class Killed;
  friend bool detail::yield(const Step& step);
  friend std::uint32_t choose(std::string_view question, std::uint32_t count);

  static bool await_turn(const Step& step);
  static void run_body(void* process) noexcept;
  [[noreturn]] static void on_terminate();
  [[noreturn]] void step_while_killed();
  [[noreturn]] void unwind();
  [[noreturn]] void give_up();
  void kill();
  void resume();
  bool goes_on();
  bool guard_holds();
  template <class Action>
  auto on_behalf(Access kind, const Action& action);

  Frame root_;
  const Step* next_ = nullptr;
  FunctionRef<Readiness()> go_on_;
  bool timed_out_ = false;
  bool reports_steps_ = false;
  bool has_stepped_ = false;
  bool on_hosts_stack_ = false;
  bool gave_up_ = false;
  Killed* unwinding_ = nullptr;
  std::exception_ptr escaped_;
  std::unique_ptr<Fiber> fiber_;
};

// Throws a ModelError past the model's catch blocks. The message starts with the name of the
// running process, and goes on with `deed`.
[[noreturn]] void break_rule(std::string_view deed);

// Calls the host, or other code of the engine that may throw, from inside a process.
template <class Call>
auto call_engine(const Call& call) {
  std::exception_ptr error;
  try {
    return call();
  } catch (...) {
    error = std::current_exception();
  }
  Process::escape(std::move(error));
}

// Such as "load of counter in Increment".
std::string describe_step(const Process& process);

}  // namespace walsim::sim
