// What a ClusterRun checks whenever only a timer can make anyone go on, and when it ends.
#include <fmt/core.h>

#include <algorithm>

#include "real/run/cluster_run.hpp"

namespace walsim::real {
namespace {

using namespace std::chrono_literals;

// A commit may be waiting for a client that was told to stall.
constexpr Duration kLongestStall = 90s;

}  // namespace

bool ClusterRun::is_settled(const Node& node) const {
  return node.is_retired || (node.is_open && !(&node == primary && node.is_standby));
}

bool ClusterRun::is_calm() const {
  return std::ranges::all_of(nodes, [&](const Node& each) { return is_settled(each); }) &&
         std::ranges::all_of(keepers_, &Keeper::is_idle) && !faults_.has_hanging_process();
}

std::vector<const Process*> ClusterRun::idle_backends() const {
  std::vector<const Process*> idle;
  if (monitors_session_ != nullptr && !is_flush_unknown_)
    idle.push_back(&monitors_session_->backend());
  for (const Consumer& each : consumers_) {
    if (each.is_reader()) idle.push_back(each.awaited());
  }
  return idle;
}

bool ClusterRun::at_standstill(bool is_still) {
  if (!has_begun_ || is_only_waiting_) return false;
  if (examination_.has_begun) {
    finish();
    return true;
  }
  files_.check_for_leaks(idle_backends());

  const bool is_written =
      scripts_.are_done() && std::ranges::all_of(inserters_, &Inserter::is_done);
  if (const std::optional<Lsn> flushed = is_calm() ? ask_flush_position() : std::nullopt) {
    if (is_still) judge_wakeups(*flushed);
    if (is_written && !violation() && is_delivered(*flushed)) {
      faults_.disarm();
      examination_ = {.has_begun = true, .compares_rows = true};
      last_progress_ = now();
      finish();
    }
  }
  if (is_written) resume();
  mind_progress();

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
std::optional<Lsn> ClusterRun::ask_flush_position() {
  if (monitors_session_ == nullptr) return std::nullopt;
  if (wakeups_.has_news() || is_flush_unknown_ || primary->number != 0) {
    const Lsn before = flushed_;
    is_monitor_asked_ = true;
    run_aside({monitor_, id_of(monitors_session_->backend())});
    is_flush_unknown_ = is_monitor_asked_;
    if (flushed_ != before && flushed_.page_offset() == 0) {
      count(setup.geometry.XLogSegmentOffset(flushed_) == 0 ? Count::flush_on_segment_edge
                                                            : Count::flush_on_page_edge);
    }
  }
  return !is_flush_unknown_ && at_rest() ? std::optional(flushed_) : std::nullopt;
}

void ClusterRun::judge_wakeups(Lsn flushed) {
  if (!setup.checks("no-lost-wakeup")) return;
  for (Consumer& each : consumers_) {
    const Process* walsender = each.is_reader() ? nullptr : each.awaited();
    // One that waits for a lock is a matter for no-deadlock.
    if (walsender == nullptr || each.node.number != 0 || each.has_all_up_to(flushed) ||
        !walsender->wait || walsender->wait->descriptors.empty()) {
      continue;
    }
    if (std::exchange(slept_through_[&each], flushed) == flushed) continue;
    const std::optional<Count> bug = wakeups_.known_cause(*walsender, flushed);
    if (!bug || !passes_over(*bug)) return report_lost_wakeup(each, flushed, bug);
  }
}

void ClusterRun::report_lost_wakeup(Consumer& consumer, Lsn flushed, std::optional<Count> bug) {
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

bool ClusterRun::is_delivered(Lsn flushed) {
  const auto is_flushed = [&](const Entry& entry) { return entry.due <= flushed; };
  if (!std::all_of(ledger_.rbegin(), ledger_.rend(), is_flushed)) return false;
  bool have_all = true;
  for (Consumer& each : consumers_) {
    // A reader is owed nothing until it asks, and a script's WAL is in no ledger.
    const bool has_all = each.has_all_up_to(flushed) &&
                         (!each.is_reader() || each.has_given_up() || each.position() >= flushed);
    each.is_to_read |= !has_all;
    have_all &= has_all && (each.awaited() != nullptr || each.has_given_up());
  }
  return have_all;
}

// Once the examination has begun.
void ClusterRun::finish() {
  if (!std::ranges::all_of(keepers_, &Keeper::has_examined)) {
    if (now() - last_progress_ > 2 * kPatience) judge_progress();
  } else if (examination_.compares_rows) {
    end();
  } else if (nodes[1].is_retired && primary != &nodes[1]) {
    end_early();  // commits or walsenders wait for a standby that is lost
  } else {
    judge_progress();
  }
}

void ClusterRun::mind_progress() {
  if (now() - last_progress_ <= kLongestStall) return;
  faults_.disarm();
  resume();
  if (now() - last_progress_ <= kPatience || !has_work_left()) return;
  races_.look_for_overlooked_death();
  races_.look_for_refused_standby();
  if (judge_endless_stop()) return;
  // A standby that is stuck is the likeliest cause.
  examination_.has_begun = setup.standbys > 0 && is_calm();
  last_progress_ = now();
  if (!examination_.has_begun) judge_progress();
}

void ClusterRun::judge_progress() {
  std::vector<std::string> waits;
  std::optional<ProcessId> first;
  const auto add = [&](Process& process, const std::string& what) {
    if (!first) first = id_of(process);
    waits.push_back(fmt::format("{} {}{}", process.name, what,
                                process.has_ended() ? "" : ", in " + whereabouts(process)));
  };
  for (const Inserter& each : inserters_) {
    if (each.in_progress && each.session)
      add(each.session->backend(), "is stuck at " + each.in_progress->text());
  }
  for (const Node& each : nodes) {
    if (!is_settled(each)) add(*each.postmaster, "has not brought its server up");
  }
  for (const Consumer& each : consumers_) {
    if (!each.has_all_up_to(flushed_) && each.awaited() != nullptr)
      add(*each.awaited(), "does not deliver");
  }
  for (Process* each : kernel().living()) {
    const bool has_script = role_of(*each).ends_with(kScriptRoleSuffix);
    if (has_script || (each->wait && each->wait->futex != 0))
      add(*each, has_script ? "waits" : "waits for a lock");
  }
  if (waits.empty())
    waits.push_back("not all WAL is flushed and delivered; the flush position is " +
                    to_string(flushed_));
  violate_and_end("no-deadlock", first.value_or(running()),
                  fmt::format("nothing has been done for {}: {}", seconds_text(kPatience),
                              sim::join(waits, "; ")));
}

}  // namespace walsim::real
