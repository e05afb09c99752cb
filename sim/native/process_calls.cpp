// System calls that start, end, signal and ask about processes.
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "sim/native/call.hpp"

namespace walsim::sim::native {

void Call::fork() {
  const std::uint64_t flags = process_.call == SYS_clone ? arguments_[0] : 0;
  const bool is_vfork = process_.call == SYS_vfork || (flags & CLONE_VFORK) != 0;
  const std::uint64_t usual =
      CSIGNAL | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | (is_vfork ? CLONE_VFORK | CLONE_VM : 0);
  if ((flags & ~usual) != 0) refuse("for a thread");
  process_.breakpoints.lift(tracee_);
  // With a signal pending, the kernel puts the call off until that has been handled.
  if (tracee_.run(PTRACE_SYSCALL).is_call_exit()) {
    is_finished_ = true;
    return tracee_.load_registers();
  }
  const Tracee newborn(tracee_.new_child());
  kernel_.sandbox_.adopt(newborn.pid());
  static_cast<void>(newborn.await());
  Process& child = kernel_.add_process(newborn);
  child.parent = &process_;
  child.name = "a child of " + process_.name;
  child.program = process_.program;
  child.folder = process_.folder;
  child.entry = process_.entry;
  child.family = process_.family;
  child.command_line = process_.command_line;
  child.files = process_.files;
  child.holds_parent = is_vfork;
  if (is_vfork) {
    process_.at = Process::At::vfork;
    kernel_.begin_wait(process_, {});
    is_guarded_after_ = false;
  } else {
    child.watched = process_.watched;
  }
  kernel_.listener_.born(child);
}

void Call::execute() {
  const std::string path = tracee_.text(arguments_[0]);
  is_guarded_after_ = false;
  if (tracee_.run(PTRACE_SYSCALL).event() != PTRACE_EVENT_EXEC) return;
  process_.program = path;
  kernel_.begin_program(process_);
  kernel_.end_vfork(process_);
  note_io();
}

std::optional<Wait> Call::until_child() const {
  return (arguments_[2] & WNOHANG) == 0 ? std::optional(Wait{.for_child = true}) : std::nullopt;
}

void Call::wait4() {
  const std::int64_t reaped = let_kernel();
  if (reaped <= 0) return;
  tracee_.put(arguments_[3], rusage{});
  for (Process& child : kernel_.all_) child.is_reaped |= child.inner_pid == reaped;
}

void Call::kill() {
  const pid_t wanted = int_argument(0);
  const int signal = int_argument(process_.call == SYS_tgkill ? 2 : 1);
  if (signal == 0) return;
  // A group outlives its leader.
  const Process* leader = wanted == 0 ? &process_ : nullptr;
  for (const Process& each : kernel_.all_) {
    if (each.inner_pid == std::abs(wanted)) leader = &each;
  }
  std::vector<Process*> victims;
  for (Process* other : kernel_.living_) {
    if (wanted > 0 && other != leader) continue;
    kernel_.note_signal(*other);
    const bool is_meant =
        wanted >= -1 ? other == leader
                     : leader != nullptr && getpgid(other->tracee.pid()) == leader->tracee.pid();
    if (is_meant && other != &process_) victims.push_back(other);
  }
  if (signal != SIGKILL) return;
  if (wanted == 0 || wanted == -1) refuse("with SIGKILL for a group that it is in");
  // No ptrace stop holds this one up, so the sender must stand still while they die.
  is_guarded_after_ = false;
  for (Process* victim : victims) kernel_.send_signal(*victim, SIGKILL);
  if (!victims.empty() && leader != &process_) answer(0);
}

void Call::get_random() {
  kernel_.randomize(tracee_, {arguments_[0], arguments_[1]});
  answer(static_cast<std::int64_t>(arguments_[1]));
}

void Call::get_usage() {
  tracee_.put(arguments_[1], rusage{});
  answer(0);
}

void Call::get_system_info() {
  struct sysinfo info {};
  info.totalram = info.freeram = 8UL << 30U;
  info.mem_unit = 1;
  tracee_.put(arguments_[0], info);
  answer(0);
}

}  // namespace walsim::sim::native
