#include "sim/native/virtual_clock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>

// The smallest shared object that a C library accepts as a vDSO. The time is on the page after it.
// Each look adds a little, so that a loop that waits for the clock comes to an end.
__asm__(R"(
  .pushsection .rodata
  .balign 16
  .globl walsim_vdso, walsim_vdso_gadget, walsim_vdso_end
  .hidden walsim_vdso, walsim_vdso_gadget, walsim_vdso_end
walsim_vdso:
.Lvdso:
  .byte 0x7f, 'E', 'L', 'F', 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0
  .short 3, 62                            # ET_DYN, EM_X86_64
  .long 1
  .quad 0, .Lsegments - .Lvdso, 0
  .long 0
  .short 64, 56, 2, 64, 0, 0
.Lsegments:
  .long 1, 5                              # PT_LOAD
  .quad 0, 0, 0, 4096, 4096, 4096
  .long 2, 4                              # PT_DYNAMIC
  .quad .Ldynamic - .Lvdso, .Ldynamic - .Lvdso, .Ldynamic - .Lvdso, 80, 80, 8
.Ldynamic:
  .quad 4, .Lhash - .Lvdso                # DT_HASH
  .quad 5, .Lnames - .Lvdso               # DT_STRTAB
  .quad 6, .Lsymbols - .Lvdso             # DT_SYMTAB
  .quad 11, 24, 0, 0                      # DT_SYMENT, DT_NULL
.Lsymbols:
  .quad 0, 0, 0
  .irp function, clock_gettime, gettimeofday, time
  .long .Lname_\function - .Lnames
  .byte 0x12, 0                           # a global function
  .short 1
  .quad .Lcode_\function - .Lvdso, 0
  .endr
.Lhash:
  .long 1, 4, 1, 0, 2, 3, 0               # one bucket that holds all three
.Lnames:
  .byte 0
  .irp function, clock_gettime, gettimeofday, time
.Lname_\function:
  .ascii "__vdso_"
  .asciz "\function"
  .endr

.Lseconds_and_nanoseconds:
  addq $10, .Lvdso + 4096(%rip)
  movq .Lvdso + 4096(%rip), %rax
  xorl %edx, %edx
  movl $1000000000, %ecx
  divq %rcx
  ret
.Lcode_clock_gettime:
  call .Lseconds_and_nanoseconds
  movq %rax, (%rsi)
  movq %rdx, 8(%rsi)
  xorl %eax, %eax
  ret
.Lcode_gettimeofday:
  testq %rdi, %rdi
  jz 1f
  call .Lseconds_and_nanoseconds
  movq %rax, (%rdi)
  movl %edx, %eax
  xorl %edx, %edx
  movl $1000, %ecx
  divl %ecx
  movq %rax, 8(%rdi)
1:xorl %eax, %eax
  ret
.Lcode_time:
  call .Lseconds_and_nanoseconds
  testq %rdi, %rdi
  jz 1f
  movq %rax, (%rdi)
1:ret
walsim_vdso_gadget:
  syscall
  int3
walsim_vdso_end:
  .popsection
)");

extern "C" const char walsim_vdso[], walsim_vdso_gadget[], walsim_vdso_end[];

namespace walsim::sim::native {
namespace {

constexpr const char* kClockFile = ".clock";
constexpr std::size_t kClockSize = 2 * PAGE_SIZE;

// Far from where the kernel and the sanitizers put anything.
constexpr Address kClockAddress = 0x7000'0000'0000;

}  // namespace

VirtualClock::VirtualClock(const Sandbox& sandbox) {
  const FileDescriptor file(openat(sandbox.home(), kClockFile, O_RDWR | O_CREAT | O_CLOEXEC, 0700),
                            "make the virtual clock");
  std::string pages(walsim_vdso, walsim_vdso_end);
  pages.resize(kClockSize);
  file.write_all(pages);
  pages_ = mmap(nullptr, kClockSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (pages_ == MAP_FAILED) system_failure("map the virtual clock");
  nanoseconds_ = static_cast<std::int64_t*>(pages_) + PAGE_SIZE / sizeof(std::int64_t);
  advance(kEpoch);
}

VirtualClock::~VirtualClock() { munmap(pages_, kClockSize); }

Address VirtualClock::gadget() {
  return kClockAddress + static_cast<Address>(walsim_vdso_gadget - walsim_vdso);
}

Address VirtualClock::install(Tracee& process) {
  const Tracee::Undisturbed undisturbed(process);
  const Address here = process.registers.rip;
  std::string code(walsim_vdso_gadget, walsim_vdso_end);
  const auto swap_code = [&] {
    for (std::size_t i = 0; i < code.size(); ++i) {
      code[i] = static_cast<char>(process.patch(here + i, static_cast<std::uint8_t>(code[i])));
    }
  };
  const std::string path = fmt::format("{}/{}{}", kHome, kClockFile, '\0');
  const Address below_stack = process.registers.rsp - path.size();
  process.write(below_stack, std::as_bytes(std::span(path)));

  swap_code();
  const auto file =
      static_cast<std::uint64_t>(process.inject(here, SYS_open, {below_stack, O_RDWR}));
  const std::int64_t mapped =
      process.inject(here, SYS_mmap,
                     {kClockAddress, kClockSize, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_SHARED | MAP_FIXED, file});
  process.inject(here, SYS_close, {file});
  swap_code();
  errno = static_cast<int>(-mapped);
  if (mapped < 0) system_failure("map the virtual clock into a process");
  return kClockAddress;
}

}  // namespace walsim::sim::native
