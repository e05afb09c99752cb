#include "sim/native/call.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>

#include "sim/native/filter.hpp"
#include "sim/native/watch.hpp"

namespace walsim::sim::native {
namespace {

// The kernel's own results. A signal without a handler restarts the call after either, and one with
// SA_RESTART after the first.
constexpr std::int64_t kRestartUnlessUnwanted = -512;
constexpr std::int64_t kRestartUnlessHandled = -514;

}  // namespace

constinit const std::initializer_list<Call::Rule> Call::kRules = {
    {SYS_epoll_wait, Kind::step, &Call::epoll_wait, &Call::until_epoll},
    {SYS_epoll_pwait, Kind::step, &Call::epoll_wait, &Call::until_epoll},
    {SYS_poll, Kind::step, &Call::poll, &Call::until_poll},
    {SYS_ppoll, Kind::step, &Call::poll, &Call::until_poll},
    {SYS_select, Kind::step, &Call::poll, &Call::until_select},
    {SYS_pselect6, Kind::step, &Call::poll, &Call::until_select},
    {SYS_nanosleep, Kind::step, &Call::sleep, &Call::until_slept},
    {SYS_clock_nanosleep, Kind::step, &Call::sleep, &Call::until_slept},
    {SYS_futex, Kind::step, &Call::futex, &Call::until_futex},
    {SYS_epoll_create1, Kind::no_step, &Call::epoll_create},
    {SYS_epoll_ctl, Kind::no_step, &Call::epoll_ctl},
    {SYS_signalfd4, Kind::no_step, &Call::signalfd},
    {SYS_setitimer, Kind::no_step, &Call::set_alarm},
    {SYS_alarm, Kind::no_step, &Call::set_alarm},
    {SYS_clock_gettime, Kind::no_step, &Call::tell_time},
    {SYS_clock_getres, Kind::no_step, &Call::tell_time},
    {SYS_gettimeofday, Kind::no_step, &Call::tell_time},
    {SYS_time, Kind::no_step, &Call::tell_time},

    {SYS_read, Kind::on_file, &Call::read, &Call::until_readable},
    {SYS_recvfrom, Kind::on_file, &Call::read, &Call::until_readable},
    {SYS_write, Kind::on_file, &Call::write, &Call::until_writable},
    {SYS_writev, Kind::on_file, &Call::write, &Call::until_writable},
    {SYS_sendto, Kind::on_file, &Call::write, &Call::until_writable},
    {SYS_pread64, Kind::on_file},
    {SYS_preadv, Kind::on_file},
    {SYS_pwrite64, Kind::on_file},
    {SYS_pwritev, Kind::on_file},
    {SYS_fsync, Kind::on_file},
    {SYS_fdatasync, Kind::on_file},
    {SYS_ftruncate, Kind::on_file},
    {SYS_fallocate, Kind::on_file},
    {SYS_syncfs, Kind::on_file},
    {SYS_close, Kind::on_file, &Call::close},
    {SYS_openat, Kind::on_path, &Call::open},
    {SYS_open, Kind::on_path, &Call::open},
    {SYS_rename, Kind::on_path, &Call::on_path},
    {SYS_renameat, Kind::on_path, &Call::on_path},
    {SYS_renameat2, Kind::on_path, &Call::on_path},
    {SYS_link, Kind::on_path, &Call::on_path},
    {SYS_linkat, Kind::on_path, &Call::on_path},
    {SYS_symlink, Kind::on_path, &Call::on_path},
    {SYS_unlink, Kind::on_path, &Call::on_path},
    {SYS_unlinkat, Kind::on_path, &Call::on_path},
    {SYS_truncate, Kind::on_path, &Call::on_path},
    {SYS_mkdir, Kind::on_path, &Call::on_path},
    {SYS_mkdirat, Kind::on_path, &Call::on_path},
    {SYS_rmdir, Kind::on_path, &Call::on_path},
    {SYS_chdir, Kind::no_step, &Call::change_folder},
    {SYS_stat, Kind::no_step, &Call::stat},
    {SYS_lstat, Kind::no_step, &Call::stat},
    {SYS_fstat, Kind::no_step, &Call::stat},
    {SYS_newfstatat, Kind::no_step, &Call::stat},
    {SYS_dup, Kind::no_step, &Call::duplicate},
    {SYS_dup2, Kind::no_step, &Call::duplicate},
    {SYS_dup3, Kind::no_step, &Call::duplicate},
    {SYS_fcntl, Kind::no_step, &Call::duplicate},
    {SYS_pipe, Kind::no_step, &Call::make_pair},
    {SYS_pipe2, Kind::no_step, &Call::make_pair},
    {SYS_socketpair, Kind::no_step, &Call::make_pair},
    {SYS_socket, Kind::no_step, &Call::socket},
    {SYS_connect, Kind::step, &Call::connect},
    {SYS_accept, Kind::step, &Call::accept, &Call::until_readable},
    {SYS_accept4, Kind::step, &Call::accept, &Call::until_readable},
    {SYS_shutdown, Kind::step, &Call::note_io},

    {SYS_clone, Kind::step, &Call::fork},
    {SYS_fork, Kind::step, &Call::fork},
    {SYS_vfork, Kind::step, &Call::fork},
    {SYS_execve, Kind::step, &Call::execute},
    {SYS_exit_group, Kind::step, &Call::exit},
    {SYS_exit, Kind::step, &Call::exit},
    {SYS_wait4, Kind::step, &Call::wait4, &Call::until_child},
    {SYS_kill, Kind::step, &Call::kill},
    {SYS_tgkill, Kind::no_step, &Call::kill},
    {SYS_sched_yield, Kind::step},
    {SYS_getrandom, Kind::no_step, &Call::get_random},
    {SYS_getrusage, Kind::no_step, &Call::get_usage},
    {SYS_sysinfo, Kind::no_step, &Call::get_system_info},
};

const Call::Rule* Call::rule_for(long number) {
  const auto* found = std::ranges::find(kRules, number, &Rule::number);
  return found != kRules.end() ? found : nullptr;
}

Call::Call(Kernel& kernel, Process& process)
    : kernel_(kernel),
      process_(process),
      tracee_(process.tracee),
      arguments_(process.arguments),
      rule_(rule_for(process.call)) {
  if (rule_ != nullptr) return;
  // Some uses of these pass the filter.
  if (process.call == SYS_prctl) refuse(fmt::format("with the option {}", int_argument(0)));
  refuse(process.call == SYS_ioctl ? fmt::format("with the request {:#x}", arguments_[1]) : "");
}

void Call::refuse(std::string_view what) const {
  throw InputError(
      fmt::format("{} makes the system call {}{}{}, which the scheduler does not support",
                  process_.name, call_name(process_.call), what.empty() ? "" : " ", what));
}

bool Call::is_private(const Process& process) {
  switch (rule_for(process.call)->kind) {
    case Kind::step:
      return process.call == SYS_futex && is_private_wake(process);
    case Kind::no_step:
      return true;
    case Kind::on_path:
      return paths_of(process).empty();
    case Kind::on_file:
      break;
  }
  const OpenFile* file = file_of(process);
  if (file == nullptr) return true;
  return file->kind != OpenFile::Kind::stream &&
         (file->kind != OpenFile::Kind::own_file || process.call == SYS_close);
}

std::string Call::target(const Kernel& kernel, const Process& process) {
  if (process.call == SYS_kill) {
    const Process* receiver = kernel.find(std::abs(static_cast<pid_t>(process.arguments[0])));
    return receiver != nullptr ? receiver->name : "";
  }
  if (rule_for(process.call)->kind == Kind::on_path) return path_of(process);
  const OpenFile* file = file_of(process);
  return file != nullptr ? file->name : "";
}

const OpenFile* Call::file_of(const Process& process) {
  return rule_for(process.call)->kind == Kind::on_file ? process.file(process.arguments[0])
                                                       : nullptr;
}

std::optional<Wait> Call::wait() const {
  try {
    return rule_->wait != nullptr ? (this->*rule_->wait)() : std::nullopt;
  } catch (const BadAddress&) {
    refuse("with a bad address");
  }
}

void Call::perform(Wake wake, const Fault& fault) {
  wake_ = wake;
  try {
    if (wake == Wake::signal) {
      interrupt();
    } else if (fault.error != 0) {
      answer(-fault.error);
    } else if (fault.count != 0) {
      shorten(fault.count);
    } else {
      kernel_.listener_.calling(process_);
      if (rule_->perform != nullptr) (this->*rule_->perform)();
    }
  } catch (const BadAddress&) {
    answer(-EFAULT);
  }
  if (!process_.watched.empty() && is_guarded_after_) {
    let_kernel();
    guard(process_);
  }
}

// The caller may rely on the register.
void Call::shorten(std::size_t count) {
  const std::uint64_t wanted = tracee_.registers.rdx;
  process_.arguments[2] = tracee_.registers.rdx = count;
  tracee_.store_registers();
  kernel_.listener_.calling(process_);
  let_kernel();
  tracee_.registers.rdx = wanted;
  tracee_.store_registers();
}

void Call::answer(std::int64_t result) {
  tracee_.registers.orig_rax = kNoCall;
  tracee_.registers.rax = static_cast<std::uint64_t>(result);
  tracee_.store_registers();
}

std::int64_t Call::let_kernel() {
  if (!std::exchange(is_finished_, true)) tracee_.finish_call();
  kernel_.remember(tracee_.registers.rax);
  return static_cast<std::int64_t>(tracee_.registers.rax);
}

void Call::interrupt() {
  const Wait& wait = *process_.wait;
  if (rule_->wait == &Call::until_epoll) return answer(-EINTR);
  if (rule_->wait == &Call::until_slept) {
    tracee_.put(arguments_[process_.call == SYS_nanosleep ? 1 : 3],
                to_timespec(std::max(*wait.deadline - kernel_.now(), Duration{})));
  }
  answer(-EINTR);
  let_kernel();
  const bool has_timer = wait.deadline || rule_->perform == &Call::poll;
  tracee_.registers.orig_rax = static_cast<std::uint64_t>(process_.call);
  tracee_.registers.rax =
      static_cast<std::uint64_t>(has_timer ? kRestartUnlessHandled : kRestartUnlessUnwanted);
  tracee_.store_registers();
}

}  // namespace walsim::sim::native
