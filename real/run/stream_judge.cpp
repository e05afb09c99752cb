// What a StreamRun checks whenever only a timer can make anyone go on, and when it ends.
#include <fmt/core.h>

#include <algorithm>

#include "real/run/stream_run.hpp"

namespace walsim::real {
namespace {

using namespace std::chrono_literals;

// A commit may be waiting for a client that was told to stall.
constexpr Duration kLongestStall = 90s;

std::string seconds_text(Duration time) {
  return fmt::format("{:.3g} s", std::chrono::duration<double>(time).count());
}

}  // namespace

bool StreamRun::at_standstill(bool is_still) {
  if (!has_begun_ || is_only_waiting_) return false;
  std::vector<const Process*> idle = {monitors_backend_};
  for (const Consumer& each : consumers_) {
    if (each.is_reader()) idle.push_back(each.awaited());
  }
  files_.check_for_leaks(idle);

  const bool is_written =
      scripts_.are_done() && std::ranges::all_of(inserters_, &Inserter::is_done);
  if (const std::optional<Lsn> flushed = ask_flush_position()) {
    if (is_still) judge_wakeups(*flushed);
    if (is_written && !violation()) finish_if_delivered(*flushed);
  }
  if (is_written || now() - last_progress_ > kLongestStall) resume_consumers();
  if (now() - last_progress_ > kPatience && has_work_left()) judge_progress();

  Lsn oldest_wanted = files_.written.end();
  for (const Consumer& each : consumers_) {
    if (!each.is_reader() && !each.has_given_up())
      oldest_wanted = std::min(oldest_wanted, each.position());
  }
  if (oldest_wanted.valid())
    files_.written.forget_before(setup.geometry.XLByteToPrevSeg(oldest_wanted) - 1);
  return true;
}

// Nothing if the question has to wait, or sets others going.
std::optional<Lsn> StreamRun::ask_flush_position() {
  if (wakeups_.has_news() || is_flush_unknown_) {
    const Lsn before = flushed_;
    is_monitor_asked_ = true;
    run_aside({monitor_, id_of(*monitors_backend_)});
    is_flush_unknown_ = is_monitor_asked_;
    if (flushed_ != before && flushed_.page_offset() == 0) {
      count(setup.geometry.XLogSegmentOffset(flushed_) == 0 ? Count::flush_on_segment_edge
                                                            : Count::flush_on_page_edge);
    }
  }
  return !is_flush_unknown_ && at_rest() ? std::optional(flushed_) : std::nullopt;
}

void StreamRun::judge_wakeups(Lsn flushed) {
  if (!setup.checks("no-lost-wakeup")) return;
  for (Consumer& each : consumers_) {
    const Process* walsender = each.is_reader() ? nullptr : each.awaited();
    // One that waits for a lock is a matter for no-deadlock.
    if (walsender == nullptr || each.has_all_up_to(flushed) || !walsender->wait ||
        walsender->wait->descriptors.empty()) {
      continue;
    }
    if (std::exchange(slept_through_[&each], flushed) == flushed) continue;
    const std::optional<Count> bug = wakeups_.known_cause(*walsender, flushed);
    if (!bug || !passes_over(*bug)) return report_lost_wakeup(each, flushed, bug);
  }
}

void StreamRun::report_lost_wakeup(Consumer& consumer, Lsn flushed, std::optional<Count> bug) {
  Process& walsender = *consumer.awaited();
  const std::string message = fmt::format(
      "{}, a {}, sleeps although the WAL up to {} is flushed and its client has only that up to "
      "{}; no wakeup is on its way",
      walsender.name, role_of(walsender), to_string(flushed), to_string(consumer.position()));
  const Duration since = now();
  is_only_waiting_ = true;
  const bool comes = run_until([&] { return consumer.has_all_up_to(flushed); }, kPatience);
  violate("no-lost-wakeup", id_of(walsender),
          fmt::format("{}, and the rest {} {} later{}", message, comes ? "comes" : "has not come",
                      seconds_text(now() - since), bug ? as_known(*bug) : ""));
}

void StreamRun::finish_if_delivered(Lsn flushed) {
  const auto is_flushed = [&](const Entry& entry) { return entry.due <= flushed; };
  if (!std::all_of(ledger_.rbegin(), ledger_.rend(), is_flushed)) return;
  bool is_delivered = true;
  for (Consumer& each : consumers_) {
    // A reader is owed nothing until it asks, and a script's WAL is in no ledger.
    const bool has_all = each.has_all_up_to(flushed) &&
                         (!each.is_reader() || each.has_given_up() || each.position() >= flushed);
    each.is_to_read |= !has_all;
    is_delivered &= has_all && (each.awaited() != nullptr || each.has_given_up());
  }
  if (is_delivered) end();
}

void StreamRun::judge_progress() {
  std::vector<std::string> waits;
  std::optional<ProcessId> first;
  const auto add = [&](Process& process, const std::string& what) {
    if (!first) first = id_of(process);
    waits.push_back(fmt::format("{} {}{}", process.name, what,
                                process.has_ended() ? "" : ", in " + whereabouts(process)));
  };
  for (const Inserter& each : inserters_) {
    if (each.in_progress) add(*each.backend, "is stuck at " + each.in_progress->text());
  }
  for (const Consumer& each : consumers_) {
    if (!each.has_all_up_to(flushed_) && each.awaited() != nullptr)
      add(*each.awaited(), "does not deliver");
  }
  for (Process* each : kernel().living()) {
    const bool has_script = role_of(*each).ends_with(" session");
    if (has_script || (each->wait && each->wait->futex != 0))
      add(*each, has_script ? "waits" : "waits for a lock");
  }
  if (waits.empty())
    waits.push_back("not all WAL is flushed and delivered; the flush position is " +
                    to_string(flushed_));
  violate("no-deadlock", first.value_or(running()),
          fmt::format("nothing has been done for {}: {}", seconds_text(kPatience),
                      sim::join(waits, "; ")));
  end_early();
}

}  // namespace walsim::real
