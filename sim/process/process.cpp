#include "sim/process/process.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "sim/base/errors.hpp"
#include "sim/base/hooks.hpp"
#include "sim/process/fiber.hpp"
#include "sim/process/private.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

constinit thread_local Context* current = nullptr;
constinit thread_local std::atomic<unsigned> detail::ticks_in_step = 0;

namespace {

SIM_UNWATCHED std::terminate_handler outer_terminate = nullptr;

std::exception_ptr broken_rule(std::string_view process, std::string_view deed) {
  return std::make_exception_ptr(ModelError(fmt::format("{} {}", process, deed)));
}

[[gnu::noinline]] void report_step(ProcessId id) { report(StepBegun{id}); }

}  // namespace

// Unwinds the stack of a process that is destroyed before its end.
class Process::Killed {
 public:
  explicit Killed(Process& victim) : victim_(&victim) { victim_->unwinding_ = this; }
  ~Killed() { victim_->unwinding_ = nullptr; }

 private:
  Process* victim_;
};

Process::Process(System& owner, ProcessId process, Host& driver) {
  if (!owner.deferred_error().empty()) throw ModelError(owner.deferred_error());
  [[maybe_unused]] static const auto installed = outer_terminate = std::set_terminate(on_terminate);
  system = &owner;
  host = &driver;
  id = process;
  keeps_keys = driver.keeps_keys;
  frame = &root_;
  reports_steps_ = !owner.monitors(detail::type_id<StepBegun>()).empty();
  fiber_ = std::make_unique<Fiber>(run_body, this);
  try {
    resume();
  } catch (...) {
    kill();
    throw;
  }
}

Process::~Process() { kill(); }

void Process::kill() {
  if (fiber_->finished()) return;
  killed = true;
  if (!gave_up_) {
    const CurrentScope scope(this);
    fiber_->resume();
  }
  abandon();
}

void Process::abandon() {
  if (fiber_->finished()) return;
  if (processor != nullptr) std::destroy_at(processor);
  if (unwinding_ != nullptr) abi::__cxa_free_exception(std::exchange(unwinding_, nullptr));
  fiber_->abandon();
}

const std::string& Process::name() const { return system->name(id); }

void Process::run_body(void* process) noexcept {
  Process& self = *static_cast<Process*>(process);
  try {
    self.system->body(self.id)();
  } catch (const Killed&) {
    // The host has no more use for it.
  } catch (const std::logic_error& error) {
    self.escaped_ = broken_rule(
        self.name(), fmt::format("throws an exception that nothing catches: {}", error.what()));
  } catch (const std::exception&) {
    self.escaped_ = std::current_exception();
  } catch (...) {
    self.escaped_ = broken_rule(self.name(), "throws an exception that nothing catches");
  }
  self.next_ = nullptr;
}

void Process::escape(std::exception_ptr error) {
  auto* process = static_cast<Process*>(current);
  if (process == nullptr || process->on_hosts_stack_) std::rethrow_exception(std::move(error));
  if (!process->killed) {
    process->escaped_ = std::move(error);
    process->fiber_->suspend();
  }
  error = nullptr;
  process->unwind();
}

void Process::unwind() {
  if (unwinding_ != nullptr) give_up();
  throw Killed(*this);
}

void Process::give_up() {
  gave_up_ = true;
  fiber_->suspend();
  std::abort();
}

// A destructor may take a step, and so may a catch block that would then throw again. Neither gets
// to go on, as a process that crashes would not.
void Process::step_while_killed() {
  if (unwinding_ == nullptr) {
    system->defer_error(name() +
                        " goes on after catch (...) has swallowed the exception that ends a "
                        "process. Catch only the model's own errors, or throw again");
  }
  give_up();
}

// An exception cannot leave a destructor, but the process may be killed in one.
void Process::on_terminate() {
  auto* process = static_cast<Process*>(current);
  if (process != nullptr && process->killed) process->give_up();
  outer_terminate();
  std::abort();
}

void Process::resume() {
  const CurrentScope scope(this);
  detail::ticks_in_step.store(0, std::memory_order_relaxed);
  fiber_->resume();
  if (escaped_) std::rethrow_exception(std::exchange(escaped_, nullptr));
}

[[gnu::flatten]] void Process::advance(Readiness how, FunctionRef<Readiness()> go_on) {
  timed_out_ = how == Readiness::timeout;
  go_on_ = go_on;
  resume();
}

bool Process::goes_on() {
  if (!go_on_) return false;
  const Readiness how = call_engine([&] {
    const CurrentScope as_host(nullptr);
    return go_on_();
  });
  detail::ticks_in_step.store(0, std::memory_order_relaxed);
  timed_out_ = how == Readiness::timeout;
  return how != Readiness::blocked;
}

// Runs a piece of the process's code from the host's stack, leaving its key as it was.
template <class Action>
auto Process::on_behalf(Access kind, const Action& action) {
  struct Restore {
    Process& process;
    Hash seen;
    ~Restore() {
      process.frame->seen = seen;
      process.on_hosts_stack_ = false;
    }
  };
  const CurrentScope scope(this);
  const detail::AccessScope access_scope(kind);
  const Restore restore{*this, frame->seen};
  on_hosts_stack_ = true;
  return action();
}

[[gnu::flatten]] bool Process::guard_holds() { return on_behalf(Access::step, next_->ready); }

void Process::check_at_rest() {
  if (at_rest) on_behalf(Access::monitor, at_rest);
}

Hash Process::key() const {
  if (next_ == nullptr) return 0;
  Hash digest = 0;
  for (const Frame* call = frame; call != nullptr; call = call->caller) {
    digest = mix(mix(digest, call->seen), call->function == nullptr ? 0 : call->function->id() + 1);
  }
  for (const PrivateBase* variable = newest_private; variable != nullptr;
       variable = variable->older()) {
    digest = mix(digest, variable->hash());
  }
  return digest;
}

std::vector<std::string_view> Process::stack() const {
  std::vector<std::string_view> names;
  for (const Frame* call = frame; call != nullptr; call = call->caller) {
    if (call->function != nullptr) names.push_back(call->function->name());
  }
  std::reverse(names.begin(), names.end());
  return names;
}

std::string describe_step(const Process& process) {
  const Step* step = process.next();
  if (step == nullptr) return "its end";
  std::string text(step->operation);
  if (step->cell != nullptr) text += " of " + step->cell->name();
  const auto stack = process.stack();
  for (std::size_t i = 0; i < stack.size(); ++i) (text += i == 0 ? " in " : " > ") += stack[i];
  return text;
}

void break_rule(std::string_view deed) {
  const Process* process = Process::active();
  Process::escape(
      broken_rule(process != nullptr ? process->name() : "code that is no process", deed));
}

void detail::refuse_outside_process(const char* what) {
  break_rule(fmt::format(
      "{}. While the system is built, use a cell's get() and set(), and leave the rest to the "
      "bodies given to spawn()",
      what));
}

// The stack is wiped ahead of the frame that stays on it while the process waits.
bool detail::yield(const Step& step) {
  if (running("takes a step").host->wipes_stack) wipe_stack();
  return Process::await_turn(step);
}

[[gnu::flatten, gnu::noinline]] bool Process::await_turn(const Step& step) {
  auto& process = static_cast<Process&>(*current);
  if (process.killed) process.step_while_killed();
  if (process.access != Access::none) {
    break_rule("takes a step inside an atomic block, a guard or a monitor");
  }
  if (process.processor != nullptr) process.processor->before(step);
  process.next_ = &step;
  if (!process.goes_on()) process.fiber_->suspend();
  if (process.killed) process.unwind();
  process.has_stepped_ = true;
  if (process.reports_steps_) [[unlikely]] {
    report_step(process.id);
  }
  remember(process.timed_out_);
  return !std::exchange(process.timed_out_, false);
}

std::uint32_t choose(std::string_view question, std::uint32_t count) {
  auto& process = static_cast<Process&>(running("calls sim::choose()"));
  std::uint32_t choice = 0;
  if (count > 1 && !process.killed) {
    if (process.on_hosts_stack_ || (!process.has_stepped_ && process.access != Access::none)) {
      break_rule(
          "calls sim::choose() outside a step. The condition of a wait may only read cells, as it "
          "is tested any number of times: choose before the wait");
    }
    if (!process.has_stepped_) detail::yield({.operation = "start", .order = Order::plain});
    choice = call_engine([&] { return process.host->choose(question, count); });
  }
  remember(choice);
  return choice;
}

void restart(ProcessId process) {
  const Context& context = running("calls sim::restart()");
  if (!context.killed) context.host->restart(process);
}

void barrier(const Barrier& site) {
  const Context& context = running("passes a memory barrier");
  if (context.processor == nullptr) return;
  if (context.host->wipes_stack) wipe_stack();
  context.processor->barrier(site);
}

}  // namespace walsim::sim
