#include "sim/native/filter.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "sim/base/file_descriptor.hpp"

namespace walsim::sim::native {
namespace {

// These never wait, wake nobody, and return the same in every run.
constexpr std::initializer_list<int> kHarmless = {
    // Memory
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise, SYS_msync, SYS_shmget,
    SYS_shmat, SYS_shmdt, SYS_shmctl,
    // The process itself
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_arch_prctl,
    SYS_set_robust_list, SYS_set_tid_address, SYS_getpid, SYS_getppid, SYS_gettid, SYS_capget,
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getpgrp, SYS_getpgid, SYS_setpgid,
    SYS_setsid, SYS_umask, SYS_prlimit64, SYS_getrlimit, SYS_setrlimit, SYS_uname, SYS_getcwd,
    // Files
    SYS_lseek, SYS_access, SYS_faccessat, SYS_faccessat2, SYS_readlink, SYS_readlinkat,
    SYS_getdents64, SYS_fadvise64, SYS_sync_file_range, SYS_chmod, SYS_fchmod, SYS_utime,
    SYS_utimensat,
    // Sockets
    SYS_bind, SYS_listen, SYS_getsockname, SYS_getpeername, SYS_getsockopt, SYS_setsockopt};

// These tell of the machine, or do what an older call does. The C library manages without.
constexpr std::initializer_list<int> kAbsent = {
    SYS_rseq,  SYS_getcpu, SYS_sched_getaffinity, SYS_statfs,
    SYS_statx, SYS_clone3, SYS_close_range,       SYS_copy_file_range};

// Uses of a call that are harmless, by one of its arguments.
struct Use {
  int call;
  unsigned argument;
  std::uint64_t value;
};

constexpr std::initializer_list<Use> kHarmlessUses = {{SYS_fcntl, 1, F_GETFD},
                                                      {SYS_fcntl, 1, F_SETFD},
                                                      {SYS_fcntl, 1, F_GETFL},
                                                      {SYS_fcntl, 1, F_SETFL},
                                                      {SYS_ioctl, 1, TCGETS},
                                                      {SYS_ioctl, 1, TIOCGWINSZ},
                                                      {SYS_ioctl, 1, FIONREAD},
                                                      {SYS_ioctl, 1, FIONBIO},
                                                      {SYS_ioctl, 1, FICLONE},
                                                      {SYS_prctl, 0, PR_SET_NAME},
                                                      {SYS_prctl, 0, PR_CAPBSET_READ},
                                                      {SYS_prctl, 0, PR_SET_PDEATHSIG},
                                                      {SYS_prctl, 0, PR_GET_SECUREBITS},
                                                      {SYS_prctl, 0, PR_GET_NO_NEW_PRIVS},
                                                      {SYS_prctl, 0, PR_CAP_AMBIENT}};

void must(int result) {
  errno = -result;
  if (result < 0) system_failure("make a seccomp filter");
}

std::vector<sock_filter> make_filter() {
  const std::unique_ptr<void, void (*)(void*)> rules(seccomp_init(SCMP_ACT_TRACE(0)),
                                                     seccomp_release);
  must(rules ? 0 : -ENOSYS);
  for (const int call : kHarmless) must(seccomp_rule_add(rules.get(), SCMP_ACT_ALLOW, call, 0));
  for (const int call : kAbsent) {
    must(seccomp_rule_add(rules.get(), SCMP_ACT_ERRNO(ENOSYS), call, 0));
  }
  for (const Use& use : kHarmlessUses) {
    const scmp_arg_cmp test{use.argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, use.value};
    must(seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, use.call, 1, &test));
  }
  const FileDescriptor file(memfd_create("filter", MFD_CLOEXEC), "make a seccomp filter");
  must(seccomp_export_bpf(rules.get(), file.number()));
  const std::string code = file.contents();
  std::vector<sock_filter> program(code.size() / sizeof(sock_filter));
  std::memcpy(program.data(), code.data(), code.size());
  return program;
}

}  // namespace

const std::vector<sock_filter>& call_filter() {
  static const std::vector<sock_filter> program = make_filter();
  return program;
}

std::string call_name(long number) {
  const std::unique_ptr<char, void (*)(void*)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(number)), free);
  return name ? name.get() : "number " + std::to_string(number);
}

}  // namespace walsim::sim::native
