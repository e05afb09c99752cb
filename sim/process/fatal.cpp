#include "sim/process/fatal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "sim/base/limits.hpp"
#include "sim/base/sanitizers.hpp"
#include "sim/process/fiber.hpp"
#include "sim/process/process.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kSignalStackBytes = std::size_t{64} * 1024;

// The timer counts the processor time of its thread, so a debugger may stop in a step.
constexpr unsigned kTicksPerSecond = 4;
constexpr unsigned kMostSecondsInStep = 10;
constexpr unsigned kMostSecondsPastBudget = 2;

FatalHandler fatal_handler = nullptr;
std::array<struct sigaction, SIGVTALRM + 1> earlier_actions;

// Allocates nothing, since the process may have been stopped inside malloc().
void end_program(Fatal kind, const Process& process, std::initializer_list<std::string_view> deed) {
  std::array<char, 512> text{};
  std::size_t length = 0;
  const auto add = [&](std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {
      length += part.copy(text.data() + length, text.size() - length);
    }
  };
  const Frame* call = named_call(process.innermost_call());
  add({process.name()});
  if (call != nullptr) add({", in ", call->function->name(), ","});
  add(deed);
  fatal_handler(kind, {text.data(), length});
}

void on_crash(int number, siginfo_t* info, void* /*context*/) {
  const Process* process = Process::active();
  // The C library aborts where it cannot allocate.
  if (process != nullptr && (number != SIGABRT || errno != ENOMEM)) {
    if (number == SIGSEGV && process->fiber().is_past_stack(info->si_addr)) {
      end_program(Fatal::broken_rule, *process,
                  {" overflows its stack. A process has ",
                   fmt::format_int(Fiber::kUsableStack / 1024).c_str(),
                   " kB: keep large data in a std::vector, and let no recursion go deep"});
    }
    end_program(Fatal::broken_rule, *process,
                {" crashes with SIG", sigabbrev_np(number), "; gdb can show where"});
  }
  sigaction(number, &earlier_actions.at(static_cast<std::size_t>(number)), nullptr);
  std::raise(number);
}

void on_tick(int /*number*/, siginfo_t* /*info*/, void* /*context*/) {
  const Process* process = Process::active();
  if (process == nullptr) return;
  const unsigned seconds = ++detail::ticks_in_step / kTicksPerSecond;
  if (seconds < kMostSecondsPastBudget) return;
  const int saved = errno;
  const bool is_endless = seconds >= kMostSecondsInStep;
  if (is_endless || limit_met()) {
    end_program(is_endless ? Fatal::broken_rule : Fatal::out_of_budget, *process,
                {" has run for ", fmt::format_int(seconds).c_str(),
                 " s without a step. Every loop that waits for something must take one, such as a "
                 "load(); sim::at() is none"});
  }
  errno = saved;
}

void handle(int number, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(number, &action, &earlier_actions.at(static_cast<std::size_t>(number)));
}

}  // namespace

void catch_fatal_errors(FatalHandler handler) {
  // A sanitizer has more to say of a crash, and makes honest steps slow.
#if !defined(SIM_ASAN) && !defined(SIM_TSAN)
  fatal_handler = handler;
#endif
  if (fatal_handler != handler) return;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) handle(number, on_crash);
  handle(SIGVTALRM, on_tick);
}

FatalWatch::FatalWatch() {
  if (fatal_handler == nullptr) return;
  signal_stack_.resize(kSignalStackBytes);
  const stack_t stack{.ss_sp = signal_stack_.data(), .ss_flags = 0, .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGVTALRM;
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_.emplace()) != 0) {
    timer_.reset();
    return;
  }
  constexpr timespec kTick{0, 1'000'000'000 / kTicksPerSecond};
  constexpr itimerspec kTicks{kTick, kTick};
  timer_settime(*timer_, 0, &kTicks, nullptr);
}

FatalWatch::~FatalWatch() {
  if (timer_) timer_delete(*timer_);
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  if (!signal_stack_.empty()) sigaltstack(&none, nullptr);
}

}  // namespace walsim::sim
