#include "sim/native/tracee.hpp"

#include <sys/uio.h>

#include <bit>
#include <cerrno>
#include <climits>
#include <tuple>
#include <utility>

#include "sim/base/file_descriptor.hpp"

namespace walsim::sim::native {
namespace {

constexpr Address kCallInstructionSize = 2;

void* as_pointer(Address address) { return reinterpret_cast<void*>(address); }

void request(__ptrace_request what, pid_t pid, const void* address, const void* data) {
  if (ptrace(what, pid, address, data) < 0) system_failure("control a process by ptrace");
}

[[noreturn]] void lose_control() {
  throw InputError(
      "a process under the scheduler was signalled from outside, or ran out of memory");
}

}  // namespace

void Tracee::load_registers() { request(PTRACE_GETREGS, pid_, nullptr, &registers); }

void Tracee::store_registers() const { request(PTRACE_SETREGS, pid_, nullptr, &registers); }

Arguments Tracee::call_arguments() const {
  return {registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9};
}

Arguments Tracee::function_arguments() const {
  return {registers.rdi, registers.rsi, registers.rdx, registers.rcx, registers.r8, registers.r9};
}

void Tracee::read(Address from, std::span<std::byte> into) const {
  const iovec ours{into.data(), into.size()};
  const iovec theirs{as_pointer(from), into.size()};
  if (process_vm_readv(pid_, &ours, 1, &theirs, 1, 0) != std::ssize(into)) throw BadAddress();
}

void Tracee::write(Address to, std::span<const std::byte> bytes) const {
  const iovec ours{const_cast<std::byte*>(bytes.data()), bytes.size()};
  const iovec theirs{as_pointer(to), bytes.size()};
  if (process_vm_writev(pid_, &ours, 1, &theirs, 1, 0) != std::ssize(bytes)) throw BadAddress();
}

std::string Tracee::bytes(Address from, std::size_t count) const {
  std::string result(count, '\0');
  read(from, std::as_writable_bytes(std::span(result)));
  return result;
}

std::string Tracee::text(Address from) const {
  // A piece never crosses into the next page, which may not be there.
  constexpr std::size_t kPiece = 256;
  std::string result;
  while (result.size() < PATH_MAX) {
    const Address next = from + result.size();
    result += bytes(next, kPiece - next % kPiece);
    if (const std::size_t end = result.find('\0'); end != std::string::npos) {
      return result.substr(0, end);
    }
  }
  return result;
}

std::uint8_t Tracee::patch(Address at, std::uint8_t byte) const {
  const Address start = at - at % sizeof(long);
  auto word = get<std::array<std::uint8_t, sizeof(long)>>(start);
  const std::uint8_t old = std::exchange(word.at(at - start), byte);
  request(PTRACE_POKETEXT, pid_, as_pointer(start), std::bit_cast<void*>(word));
  return old;
}

void Tracee::resume(__ptrace_request how, int signal) const {
  request(how, pid_, nullptr, as_pointer(static_cast<Address>(signal)));
}

std::optional<Stop> Tracee::wait() const {
  Stop stop;
  if (waitpid(pid_, &stop.status, __WALL) == pid_) return stop;
  if (errno != EINTR) system_failure("wait for a process");
  return std::nullopt;
}

Stop Tracee::await() const {
  for (;;) {
    if (const std::optional<Stop> stop = wait()) return *stop;
  }
}

Stop Tracee::run(__ptrace_request how) const {
  for (;;) {
    resume(how);
    // A request to interrupt it may have come too late, and still be in force.
    const Stop stop = await();
    if (stop.event() != PTRACE_EVENT_STOP) return stop;
  }
}

void Tracee::finish_call() {
  if (!run(PTRACE_SYSCALL).is_call_exit()) lose_control();
  load_registers();
}

void Tracee::rewind_call() {
  registers.rax = std::exchange(registers.orig_rax, kNoCall);
  registers.rip -= kCallInstructionSize;
  store_registers();
}

std::int64_t Tracee::inject(Address gadget, long number, const Arguments& arguments) {
  const user_regs_struct saved = registers;
  std::tie(registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9) =
      std::tuple_cat(arguments);
  registers.rip = gadget;
  registers.rax = static_cast<std::uint64_t>(number);
  registers.orig_rax = kNoCall;
  store_registers();
  Stop stop = run(PTRACE_CONT);
  if (stop.event() == PTRACE_EVENT_SECCOMP) stop = run(PTRACE_CONT);
  if (!stop.is_signal(SIGTRAP)) lose_control();
  load_registers();
  const auto result = static_cast<std::int64_t>(std::exchange(registers, saved).rax);
  store_registers();
  return result;
}

pid_t Tracee::new_child() const {
  unsigned long child = 0;
  request(PTRACE_GETEVENTMSG, pid_, nullptr, &child);
  return static_cast<pid_t>(child);
}

siginfo_t Tracee::signal_info() const {
  siginfo_t info{};
  request(PTRACE_GETSIGINFO, pid_, nullptr, &info);
  return info;
}

Signals Tracee::pending_signals() const {
  constexpr int kMost = 32;
  Signals pending = 0;
  for (const unsigned queue : {unsigned{PTRACE_PEEKSIGINFO_SHARED}, 0U}) {
    std::array<siginfo_t, kMost> queued;
    __ptrace_peeksiginfo_args range{0, queue, kMost};
    for (long left = ptrace(PTRACE_PEEKSIGINFO, pid_, &range, queued.data()); left > 0; --left) {
      pending |= signal_bit(queued.at(static_cast<std::size_t>(left - 1)).si_signo);
    }
  }
  return pending;
}

Signals Tracee::blocked_signals() const {
  Signals blocked = 0;
  request(PTRACE_GETSIGMASK, pid_, as_pointer(sizeof(Signals)), &blocked);
  return blocked;
}

Tracee::Undisturbed::Undisturbed(const Tracee& tracee)
    : pid_(tracee.pid()), blocked_(tracee.blocked_signals()) {
  // The kernel would drop the handler of a fault that it finds blocked.
  const Signals most = ~(signal_bit(SIGTRAP) | signal_bit(SIGSEGV));
  request(PTRACE_SETSIGMASK, pid_, as_pointer(sizeof(Signals)), &most);
}

Tracee::Undisturbed::~Undisturbed() {
  ptrace(PTRACE_SETSIGMASK, pid_, as_pointer(sizeof(Signals)), &blocked_);
}

}  // namespace walsim::sim::native
