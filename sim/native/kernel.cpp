#include "sim/native/kernel.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "sim/base/limits.hpp"
#include "sim/native/call.hpp"
#include "sim/native/spin.hpp"
#include "sim/native/watch.hpp"

namespace walsim::sim::native {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStepTime = 1us;
constexpr Duration kBusyEnoughToSpin = 20ms;
constexpr Duration kSpinPause = 100ms;
constexpr std::chrono::seconds kLongestStep = 60s;  // of the processor's time
constexpr std::size_t kRandomBytesAtExec = 16;

pid_t inner_pid_of(const Tracee& process) {
  std::ifstream status(fmt::format("/proc/{}/status", process.pid()));
  std::string line;
  while (std::getline(status, line) && !line.starts_with("NSpid:")) continue;
  return std::stoi(line.substr(line.rfind('\t')));
}

// Carries out rdtsc or rdtscp, which count nanoseconds here. False for any other instruction.
bool read_time_stamp(Tracee& process, Duration now) {
  if (process.signal_info().si_code != SI_KERNEL) return false;
  const std::string code = process.bytes(process.registers.rip, 3);
  const bool with_processor = code == "\x0F\x01\xF9";
  if (!with_processor && !code.starts_with("\x0F\x31")) return false;
  const auto ticks = static_cast<std::uint64_t>(now.count());
  process.registers.rax = ticks & UINT32_MAX;
  process.registers.rdx = ticks >> 32U;
  if (with_processor) process.registers.rcx = 0;
  process.registers.rip += with_processor ? 3 : 2;
  process.store_registers();
  return true;
}

bool stands_for_crash(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGABRT ||
         signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS;
}

}  // namespace

Kernel::Kernel(Listener& listener) : listener_(listener) {
  // There is a copy here of each descriptor that a process waits on.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

Process& Kernel::add_process(const Tracee& tracee) {
  Process& process = all_.emplace_back(tracee, all_.size());
  process.inner_pid = inner_pid_of(tracee);
  process.tracee.load_registers();
  living_.push_back(&process);
  return process;
}

Process& Kernel::launch(const Program& program) {
  Process& process = add_process(sandbox_.launch(program));
  core_.pin(process.tracee);
  const auto output = std::make_shared<OpenFile>(OpenFile::Kind::output, "output");
  process.files = {{0, std::make_shared<OpenFile>(OpenFile::Kind::foreign_file, program.input)},
                   {1, output},
                   {2, output}};
  process.program = program.words.front();
  begin_program(process);
  return process;
}

// At the event of an exec.
void Kernel::begin_program(Process& process) {
  Tracee& tracee = process.tracee;
  tracee.finish_call();
  process.family = ++families_;
  process.breakpoints = {};
  process.watched.clear();
  std::erase_if(process.files, [&](const auto& file) {
    return access(fmt::format("/proc/{}/fdinfo/{}", tracee.pid(), file.first).c_str(), F_OK) != 0;
  });

  // The stack holds a count, the arguments, the environment, and the kernel's own values.
  Address place = tracee.registers.rsp + sizeof(Address);
  process.command_line = tracee.get<Address>(place);
  for (int lists = 2; lists > 0; place += sizeof(Address))
    lists -= tracee.get<Address>(place) == 0 ? 1 : 0;
  for (Elf64_auxv_t entry{AT_IGNORE, {}}; entry.a_type != AT_NULL; place += sizeof(entry)) {
    entry = tracee.get<Elf64_auxv_t>(place);
    const Address value = entry.a_un.a_val;
    if (entry.a_type == AT_ENTRY) process.entry = value;
    if (entry.a_type == AT_RANDOM) randomize(tracee, {value, kRandomBytesAtExec});
    if (entry.a_type == AT_SYSINFO_EHDR) {
      tracee.put(place, Elf64_auxv_t{AT_SYSINFO_EHDR, {VirtualClock::install(tracee)}});
    }
  }
}

void Kernel::randomize(const Tracee& process, Range range) {
  std::vector<std::byte> bytes(range.size);
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(entropy_.next()); });
  process.write(range.start, bytes);
}

Process* Kernel::find(pid_t inner_pid) const {
  const auto found = std::ranges::find(living_, inner_pid, &Process::inner_pid);
  return found != living_.end() ? *found : nullptr;
}

void Kernel::step(Process& process) {
  remember(process.number);
  const Wake wake = process.wait ? look(process) : Wake::event;
  process.is_ready = wake != Wake::none;
  if (process.is_ready) {
    if (process.at == Process::At::call) make_call(process, wake);
    if (process.at == Process::At::start && !process.watched.empty()) guard(process);
    // A vfork or a hang has just made it wait.
    if (process.is_ready) run_on(process);
  }
  clock_.advance(kStepTime);
  settle();
}

void Kernel::make_call(Process& process, Wake wake) {
  if (process.wait && process.wait->is_hang) process.wait.reset();
  const Fault fault = listener_.fault_in(process);
  if (fault.hang && !process.wait) return hang(process, *fault.hang);
  Call(*this, process).perform(wake, fault);
}

void Kernel::send_signal(Process& process, int signal) {
  kill(process.tracee.pid(), signal);
  remember(static_cast<std::uint64_t>(signal));
  signal == SIGKILL ? bury(process, process.tracee.await()) : note_signal(process);
}

void Kernel::end_hang(Process& process) {
  if (process.hangs()) end_wait(process);
}

void Kernel::run_on(Process& process) {
  process.wait.reset();
  std::optional<Stop> stop;
  for (bool goes_on = true; goes_on;) {
    if (!stop) process.tracee.resume(PTRACE_CONT);
    const Stop next = stop ? *std::exchange(stop, {}) : await(process);
    if (next.is_end()) return bury(process, next);
    process.tracee.load_registers();
    if (next.event() == PTRACE_EVENT_SECCOMP) {
      goes_on = arrive_at_call(process);
    } else if (next.event() == PTRACE_EVENT_STOP) {
      process.at = Process::At::spin;
      return begin_wait(process, {.deadline = now() + kSpinPause});
    } else {
      goes_on = take_signal(process, next, stop);
    }
  }
}

// A PTRACE_EVENT_STOP means that it spins.
Stop Kernel::await(Process& process) {
  Tracee& tracee = process.tracee;
  std::optional<Duration> since;
  for (Duration next_look = kBusyEnoughToSpin;;) {
    if (const std::optional<Stop> stop = core_.wait_briefly(tracee)) {
      if (stop->event() != PTRACE_EVENT_STOP) return *stop;
      tracee.resume(PTRACE_CONT);
      continue;
    }
    check_limits();
    if (!since) since = processor_time(tracee);
    const Duration busy = processor_time(tracee) - *since;
    if (busy > kLongestStep) {
      throw OutOfBudget(fmt::format("{} has computed for {} s without a system call", process.name,
                                    kLongestStep.count()));
    }
    if (busy < next_look) continue;
    if (const std::optional<Stop> stop = catch_spinning(tracee)) return *stop;
    next_look = 4 * busy;
  }
}

// False if the step ends here.
bool Kernel::arrive_at_call(Process& process) {
  if (!process.watched.empty()) unguard_for_call(process);
  process.breakpoints.put_back(process.tracee);
  process.at = Process::At::call;
  process.call = static_cast<long>(process.tracee.registers.orig_rax);
  process.arguments = process.tracee.call_arguments();
  for (const std::uint64_t part : {static_cast<std::uint64_t>(process.call), process.arguments[0],
                                   static_cast<std::uint64_t>(now().count())}) {
    remember(part);
  }
  Call call(*this, process);
  if (Call::is_private(process)) {
    call.perform(Wake::event);
    return true;
  }
  if (std::optional<Wait> wait = call.wait()) begin_wait(process, std::move(*wait));
  return false;
}

// The same. Sets `next` if the process has stopped again already.
bool Kernel::take_signal(Process& process, Stop stop, std::optional<Stop>& next) {
  Tracee& tracee = process.tracee;
  if (const auto hit =
          stop.is_signal(SIGTRAP) ? process.breakpoints.take_hit(tracee) : std::nullopt) {
    if (hit->is_probe) listener_.reached(process, tracee.registers.rip);
    if (hit->is_noted) listener_.passed(process, tracee.registers.rip);
    if (hit->ends_step) {
      process.at = Process::At::breakpoint;
      remember(tracee.registers.rip);
    }
    next = hit->surprise;
    return !hit->ends_step;
  }
  if (stop.is_signal(SIGSEGV)) {
    if (const std::optional<Access> access = guarded_access(process)) {
      next = let_through(process, *access, listener_.accessed(process, *access));
      return true;
    }
    if (read_time_stamp(tracee, now())) {
      clock_.advance(kStepTime);
      return true;
    }
  }
  const int signal = stop.signal();
  if (signal == SIGSTOP) throw InputError(process.name + " gets SIGSTOP, which is not supported");
  remember(static_cast<std::uint64_t>(signal));
  if (stands_for_crash(signal)) listener_.crashing(process);
  tracee.resume(PTRACE_CONT, signal);
  next = await(process);
  return true;
}

void Kernel::bury(Process& process, Stop stop) {
  sandbox_.forget(process.tracee.pid());
  std::erase(living_, &process);
  process.at = Process::At::end;
  process.status = stop.status;
  process.is_ready = false;
  process.wait.reset();
  process.files.clear();
  remember(static_cast<std::uint64_t>(stop.status));
  end_vfork(process);
  for (Process* other : living_) {
    if (other == process.parent || other->parent == &process) note_signal(*other);
  }
  has_done_io_ = true;
  listener_.ended(process);
}

void Kernel::end_vfork(Process& child) {
  if (std::exchange(child.holds_parent, false) && child.parent->wait) end_wait(*child.parent);
}

void Kernel::watch_shared_memory() {
  for (Process* process : living_) process->watched = anonymous_shared_memory(process->tracee);
}

void Kernel::release() {
  sandbox_.wait_for_nobody();
  for (Process* process : living_) {
    process->breakpoints.lift(process->tracee);
    if (process->at == Process::At::call) process->tracee.rewind_call();
    kill(process->tracee.pid(), SIGSTOP);
    process->tracee.resume(PTRACE_DETACH);
  }
}

}  // namespace walsim::sim::native
