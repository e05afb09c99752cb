#include "sim/native/spin.hpp"

#include <algorithm>
#include <ctime>
#include <vector>

namespace walsim::sim::native {
namespace {

constexpr std::size_t kLongestSpin = 2000;  // instructions

// The general registers, with the instruction pointer first.
auto state_of(const user_regs_struct& r) {
  return std::array{r.rip, r.rsp, r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp,
                    r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
}

// False if `stop` is more than the end of a single step.
bool step_once(Tracee& process, Stop& stop) {
  stop = process.run(PTRACE_SINGLESTEP);
  if (!stop.is_signal(SIGTRAP) || process.signal_info().si_code == SI_KERNEL) return false;
  process.load_registers();
  return true;
}

}  // namespace

Duration processor_time(const Tracee& process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process.pid(), &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

std::optional<Stop> catch_spinning(Tracee& process) {
  process.resume(PTRACE_INTERRUPT);
  const Stop interrupted = process.await();
  if (interrupted.event() != PTRACE_EVENT_STOP) return interrupted;
  process.load_registers();
  const auto first = state_of(process.registers);
  auto least = first;
  Stop stop;
  for (std::size_t taken = 0; taken < kLongestSpin; ++taken) {
    if (!step_once(process, stop)) return stop;
    least = std::min(least, state_of(process.registers));
    if (state_of(process.registers) != first) continue;
    for (std::size_t more = 0; more <= taken; ++more) {
      if (state_of(process.registers) == least) return interrupted;
      if (!step_once(process, stop)) return stop;
    }
    break;
  }
  process.resume(PTRACE_CONT);
  return std::nullopt;
}

}  // namespace walsim::sim::native
