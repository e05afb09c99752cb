#include "sim/native/watch.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace walsim::sim::native {
namespace {

constexpr std::size_t kLongestInstruction = 15;

// Libraries are mapped far from the program.
constexpr Address kProgramReach = Address{1} << 30U;

// After so many accesses in a row by one instruction, as in a checksum, the process goes unwatched
// to its next call.
constexpr unsigned kLongestLoop = 24;

void protect(Process& process, std::uint64_t rights) {
  for (const Range& range : process.watched) {
    process.tracee.inject(VirtualClock::gadget(), SYS_mprotect, {range.start, range.size, rights});
  }
}

bool is_in_program(const Process& process, Address address) {
  return address - process.entry + kProgramReach < 2 * kProgramReach;
}

Instruction instruction_at(const Tracee& process, Address address) {
  return decode(process.bytes(address, kLongestInstruction)).value_or(Instruction{});
}

Stop run_to(Tracee& process, Address place) {
  const std::uint8_t original = process.patch(place, kTrapInstruction);
  const Stop stop = process.run(PTRACE_CONT);
  if (stop.is_end()) return stop;
  process.patch(place, original);
  process.load_registers();
  if (stop.is_signal(SIGTRAP) && process.registers.rip == place + 1) {
    process.registers.rip = place;
    process.store_registers();
  }
  return stop;
}

}  // namespace

std::vector<Range> anonymous_shared_memory(const Tracee& process) {
  std::vector<Range> ranges;
  std::ifstream maps(fmt::format("/proc/{}/maps", process.pid()));
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-s ") == std::string::npos || !line.ends_with("/dev/zero (deleted)"))
      continue;
    Address start = 0;
    Address end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> start >> dash >> end;
    ranges.push_back({start, end - start});
  }
  return ranges;
}

void guard(Process& process) {
  const Tracee::Undisturbed undisturbed(process.tracee);
  protect(process, PROT_NONE);
}

void unguard_for_call(Process& process) {
  const Tracee::Undisturbed undisturbed(process.tracee);
  process.tracee.rewind_call();
  protect(process, PROT_READ | PROT_WRITE);
  process.tracee.run(PTRACE_CONT);
  process.tracee.load_registers();
  process.repeated_accesses = 0;
}

std::optional<Access> guarded_access(const Process& process) {
  if (process.watched.empty()) return std::nullopt;
  const Tracee& tracee = process.tracee;
  const auto target = reinterpret_cast<Address>(tracee.signal_info().si_addr);
  const auto holds_it = [&](const Range& range) { return range.contains(target); };
  if (std::ranges::none_of(process.watched, holds_it)) return std::nullopt;
  Access access{tracee.registers.rip};
  if (!is_in_program(process, access.instruction)) {
    const auto top = tracee.get<Address>(tracee.registers.rsp);
    if (is_in_program(process, top)) access.caller = top;
  }
  return access;
}

std::optional<Stop> let_through(Process& process, const Access& access, bool has_caller) {
  Tracee& tracee = process.tracee;
  const Tracee::Undisturbed undisturbed(tracee);
  protect(process, PROT_READ | PROT_WRITE);
  const bool is_again =
      std::exchange(process.last_access, access.instruction) == access.instruction;
  process.repeated_accesses = is_again ? process.repeated_accesses + 1 : 0;
  if (process.repeated_accesses > kLongestLoop) return std::nullopt;

  // A single step of memcpy(), or of a repeated instruction, would move only a few bytes.
  const Instruction instruction = instruction_at(tracee, access.instruction);
  const Stop stop = has_caller ? run_to(tracee, access.caller)
                    : instruction.is_repeated
                        ? run_to(tracee, access.instruction + instruction.size)
                        : tracee.run(PTRACE_SINGLESTEP);
  if (!stop.is_signal(SIGTRAP)) return stop;
  tracee.load_registers();
  protect(process, PROT_NONE);
  return std::nullopt;
}

}  // namespace walsim::sim::native
