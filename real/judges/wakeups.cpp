#include "real/judges/wakeups.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

namespace walsim::real {
namespace {

using Times = sim::native::Breakpoints::Times;

constexpr std::string_view kWakeup = "WalSndWakeup";
constexpr std::string_view kJoin = "ConditionVariablePrepareToSleep";
constexpr std::string_view kLook = "GetFlushRecPtr";

// Before that, the function has no arguments and wakes both kinds.
constexpr int kFirstMajorWithTwoKinds = 16;

bool is_at_sleep(const Process& process) {
  return process.at == Process::At::call && process.wait && !process.wait->descriptors.empty();
}

}  // namespace

bool Wakeups::is_walsender(const Process& process) const {
  return run_.role_of(process) == kPhysicalRole || run_.role_of(process) == kLogicalRole;
}

void Wakeups::joined(Process& process) { run_.probe(process, kWakeup, Times::always); }

void Wakeups::wrote(Process& process, Lsn end, bool is_synced) {
  has_news_ = true;
  const bool is_segment_end = run_.setup.geometry.XLogSegmentOffset(end) == 0;
  const auto may_sleep_on = [](const auto& each) { return !each.second.has_looked; };
  if (!is_segment_end && !(is_synced && std::ranges::any_of(awake_, may_sleep_on))) return;

  // To make room in the ring is no flush, unless that finishes a segment.
  const bool evicts =
      run_.is_inside(process, "XLogInsertRecord") && !run_.is_inside(process, "XLogFlush");
  if (is_synced && !evicts) awake_.clear();
  if (!evicts || !is_segment_end) return;
  run_.count(Count::eviction_flushed);
  eviction_ = {&process, end};
  run_.note(
      "no-lost-wakeup/evict", [&] { return "finishes the segment to make room in the ring"; },
      &process);
}

void Wakeups::synced() {
  has_news_ = true;
  awake_.clear();
}

void Wakeups::reached(Process& process, Address place) {
  if (run_.is_start_of(kWakeup, process, place)) return wake_up(process);
  const auto since = awake_.find(&process);
  if (since == awake_.end()) return;
  since->second.has_looked |= run_.is_start_of(kLook, process, place);
  if (!run_.is_start_of(kJoin, process, place) || since->second.has_looked) return;
  since->second.has_joined = true;
  run_.note(
      "no-lost-wakeup/join",
      [&] { return "only now joins the wait list, with no new look at the flush position"; },
      &process);
}

void Wakeups::wake_up(const Process& waker) {
  has_news_ = true;
  run_.count(Count::walsenders_woken);
  run_.note(
      "no-lost-wakeup/wake", [&] { return "wakes the walsenders that wait"; }, &waker);
  if (eviction_ && eviction_->inserter == &waker) eviction_.reset();
  if (run_.server.installation.major < kFirstMajorWithTwoKinds) return;
  const sim::native::Arguments kinds = waker.tracee.function_arguments();
  awake_.clear();
  for (Process* each : run_.kernel().living()) {
    if (each == &waker || !is_walsender(*each) || is_at_sleep(*each)) continue;
    if (static_cast<std::uint8_t>(kinds[run_.role_of(*each) == kPhysicalRole ? 0 : 1]) == 0)
      continue;
    // It makes no system call on its way onto the list, unless it naps for the list's spinlock.
    const bool may_be_joining =
        each->at != Process::At::call || (each->wait && each->wait->is_nap());
    awake_[each].has_joined = may_be_joining && run_.is_inside(*each, kJoin);
    run_.probe(*each, kJoin, Times::once);
    run_.probe(*each, kLook, Times::once);
  }
}

void Wakeups::stepped(Process& process) {
  if (process.is_ready || !is_at_sleep(process) || !is_walsender(process)) return;
  run_.count(Count::walsender_caught_up);
  run_.note(
      "no-lost-wakeup/sleep", [&] { return "goes to sleep"; }, &process);
}

std::optional<Count> Wakeups::known_cause(const Process& walsender, Lsn flushed) const {
  if (eviction_ && eviction_->end == flushed) return Count::eviction_wakes_nobody;
  const auto since = awake_.find(&walsender);
  if (since == awake_.end() || !since->second.has_joined || since->second.has_looked)
    return std::nullopt;
  return Count::wakeup_gap;
}

}  // namespace walsim::real
