#include "sim/native/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sim/native/filter.hpp"

namespace walsim::sim::native {

// Shared with the first process, which is a copy of this one and may only make system calls.
struct Sandbox::Mailbox {
  static constexpr std::size_t kMostWords = 1024;

  sem_t is_traced;
  const char* failed_at;
  int error;

  std::array<char*, kMostWords> words;
  std::array<char*, kMostWords> environment;
  char* input;
  std::array<char, 65536> text;
};

namespace {

using Mailbox = Sandbox::Mailbox;

// Servers refuse to run as root. Outside, it is whoever runs this program.
constexpr int kInnerUser = 65534;
constexpr time_t kSecondsToBeTraced = 30;

constexpr std::string_view kNeeds =
    "Running real programs takes Linux 5.12 or later, with ptrace, seccomp and unprivileged user "
    "namespaces. Docker allows them with --security-opt seccomp=unconfined --security-opt "
    "apparmor=unconfined, and Ubuntu with the sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0";

class FirstProcess {
 public:
  explicit FirstProcess(Mailbox& mailbox)
      : mailbox_(mailbox),
        users_(fmt::format("{} {} 1", kInnerUser, geteuid())),
        groups_(fmt::format("{} {} 1", kInnerUser, getegid())),
        filter_{static_cast<unsigned short>(call_filter().size()),
                const_cast<sock_filter*>(call_filter().data())} {}

  [[noreturn]] void run() const {
    // The table was shared until now, so that no other thread's descriptor ever had a copy here.
    must(close_range(0, ~0U, CLOSE_RANGE_UNSHARE), "close descriptors by close_range()");
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    const timespec patience{time(nullptr) + kSecondsToBeTraced, 0};
    must(sem_timedwait(&mailbox_.is_traced, &patience), "be traced");
    enter_namespaces();
    make_repeatable();
    for (;;) {
      __asm__ volatile("int3" ::: "memory");
      const long child = syscall(SYS_fork);
      must(child, "start a process");
      if (child == 0) execute();
    }
  }

 private:
  void must(long result, const char* purpose) const {
    if (result >= 0) return;
    mailbox_.failed_at = purpose;
    mailbox_.error = errno;
    syscall(SYS_exit_group, 1);
  }

  void tell(const char* path, std::string_view text) const {
    const int file = open(path, O_WRONLY);
    must(file < 0 ? file : write(file, text.data(), text.size()), "map a user in a namespace");
    close(file);
  }

  void enter_namespaces() const {
    tell("/proc/self/setgroups", "deny");
    tell("/proc/self/uid_map", users_);
    tell("/proc/self/gid_map", groups_);
    mount_attr read_only{
        .attr_set = MOUNT_ATTR_RDONLY, .attr_clr = 0, .propagation = MS_PRIVATE, .userns_fd = 0};
    must(mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &read_only, sizeof(read_only)),
         "make mounts read-only in a namespace");
    must(mount("walsim", kHome.data(), "tmpfs", 0, "mode=700"), "mount a tmpfs in a namespace");
    must(chdir(kHome.data()), "enter a tmpfs");
  }

  void make_repeatable() const {
    // A core limit of 1 also keeps a crash from the machine's crash reporter.
    for (const auto& [what, wanted] :
         {std::pair<int, rlim_t>{RLIMIT_CORE, 1}, {RLIMIT_STACK, 8 << 20}, {RLIMIT_NOFILE, 1024}}) {
      rlimit limit{};
      getrlimit(what, &limit);
      limit.rlim_cur = limit.rlim_max = std::min(wanted, limit.rlim_max);
      setrlimit(what, &limit);
    }
    setsid();
    umask(S_IRWXG | S_IRWXO);
    for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
    signal(SIGCHLD, SIG_IGN);
    must(personality(ADDR_NO_RANDOMIZE), "fix addresses by personality()");
    must(prctl(PR_SET_TSC, PR_TSC_SIGSEGV), "trap the processor's time stamp counter");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges");
    must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter_),
         "install a seccomp filter");
  }

  [[noreturn]] void execute() const {
    signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    must(open(mailbox_.input, O_RDONLY), "open the input of");
    must(dup(open("/dev/null", O_WRONLY)), "open /dev/null for");
    must(execve(mailbox_.words[0], mailbox_.words.data(), mailbox_.environment.data()), "run");
    __builtin_unreachable();
  }

  Mailbox& mailbox_;
  std::string users_;
  std::string groups_;
  sock_fprog filter_;
};

Mailbox* map_mailbox() {
  void* memory =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  auto* mailbox = static_cast<Mailbox*>(memory);
  sem_init(&mailbox->is_traced, 1, 0);
  return mailbox;
}

void post(Mailbox& mailbox, const Program& program) {
  std::size_t used = 0;
  const auto store = [&](const std::string& word) {
    if (used + word.size() >= mailbox.text.size()) throw InputError("a command line is too long");
    char* place = &mailbox.text.at(used);
    used += word.size() + 1;
    return static_cast<char*>(std::memcpy(place, word.c_str(), word.size() + 1));
  };
  const auto store_all = [&](const std::vector<std::string>& words, auto& pointers) {
    if (words.size() >= pointers.size()) throw InputError("a command line is too long");
    *std::ranges::transform(words, pointers.begin(), store).out = nullptr;
  };
  store_all(program.words, mailbox.words);
  store_all(program.environment, mailbox.environment);
  mailbox.input = store(program.input);
}

void reap(pid_t pid) {
  for (int status = 0;;) {
    if (waitpid(pid, &status, __WALL) < 0 ? errno != EINTR : !WIFSTOPPED(status)) return;
  }
}

}  // namespace

Sandbox::Sandbox() try
    : mailbox_(map_mailbox(), [](Mailbox* mailbox) { munmap(mailbox, sizeof(Mailbox)); }) {
  const FirstProcess first(*mailbox_);
  const long flags = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_FILES;
  const auto init = static_cast<pid_t>(syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0));
  if (init < 0) system_failure("make user, PID, mount and IPC namespaces");
  if (init == 0) first.run();
  processes_.init = init;

  const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                       PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE;
  // A process that has failed already can still say why.
  if (ptrace(PTRACE_SEIZE, init, nullptr, options) < 0 && mailbox_->failed_at == nullptr) {
    system_failure("trace a child by ptrace");
  }
  sem_post(&mailbox_->is_traced);
  run_until(Tracee(init), 0, "");
  home_.emplace(open(path_to_home().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                "reach a child's files through /proc");
} catch (const InputError& error) {
  throw InputError(fmt::format("{}.\n{}.", error.what(), kNeeds));
}

std::string Sandbox::path_to_home() const {
  return fmt::format("/proc/{}/root{}", processes_.init, kHome);
}

void Sandbox::run_until(const Tracee& process, int event, const std::string& purpose) {
  for (Stop stop = process.await(); event == 0 ? !stop.is_signal(SIGTRAP) : stop.event() != event;
       stop = process.await()) {
    if (!stop.is_end()) {
      process.resume(PTRACE_CONT);
      continue;
    }
    forget(process.pid());
    if (process.pid() == processes_.init) processes_.init = 0;
    errno = mailbox_->error;
    system_failure((mailbox_->failed_at != nullptr ? mailbox_->failed_at : "start") + purpose);
  }
}

Tracee Sandbox::launch(const Program& program) {
  post(*mailbox_, program);
  const std::string name = " " + program.words.front();
  const Tracee init(processes_.init);
  init.resume(PTRACE_CONT);
  run_until(init, PTRACE_EVENT_FORK, name);
  const Tracee child(init.new_child());
  adopt(child.pid());
  init.resume(PTRACE_CONT);
  run_until(init, 0, name);
  run_until(child, PTRACE_EVENT_EXEC, name);
  return child;
}

// The kernel ends the others with the first, which then waits until their tracer has seen them go.
Sandbox::Processes::~Processes() {
  if (init != 0) kill(init, SIGKILL);
  if (!is_awaited) return;
  for (const pid_t member : members) reap(member);
  if (init != 0) reap(init);
}

}  // namespace walsim::sim::native
