#include "real/run/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/native/call.hpp"

namespace walsim::real {
namespace {

using namespace std::chrono_literals;
using sim::native::Call;
using sim::native::Fault;
using Kind = Chore::Kind;
using State = Node::State;

constexpr Duration kLongestHang = 10s;
constexpr Duration kLongestFullDisk = 2s;
constexpr unsigned kShortCalls = 4;
constexpr std::uint32_t kSyncsPerCrashInRecovery = 3;
constexpr unsigned kPollsInBusyLoop = 200;
constexpr unsigned kMostDoublings = 13;
constexpr std::size_t kLossesShown = 3;

// In the order of StopMode.
constexpr std::array kStopSignals = {SIGTERM, SIGINT, SIGQUIT};

bool is_aimed_at(Target target, const Process& process, const Node& node) {
  const std::string& file = process.file(process.arguments[0])->name;
  if (target == Target::recovery || node.state == State::recovering)
    return target == Target::recovery && node.state == State::recovering;
  switch (target) {
    case Target::wal:
      return segment_named(file) && node.disk->has_unsynced_writes(process);
    case Target::segment:
      return segment_named(file) && node.disk->would_save_last_sector(process);
    case Target::pg_wal:
      return file == "pg_wal" || (segment_named(file) && !node.disk->has_unsynced_writes(process));
    case Target::data:
      return file.starts_with("base/");
    case Target::control:
      return file == "global/pg_control";
    case Target::slot:
      return file.starts_with("pg_replslot");
    default:
      return true;
  }
}

bool passes_through(const Node& standby, const Node& other) {
  const Node* each = &standby;
  while (each != nullptr && each != &other) each = each->upstream;
  return each != nullptr;
}

}  // namespace

std::uint64_t Faults::next_seed() { return run_.setup.fault_seed != 0 ? random_.next() : 0; }

void Faults::inflict(const Chore& chore, Node& node) {
  if (chore.is_crash_at_place()) return traps_.set(chore, node);
  const bool is_crash = chore.is_crash();
  if (chore.kind == Kind::hang || chore.kind == Kind::fail ||
      (is_crash && chore.choice<Target>() != Target::now)) {
    return armed_.push_back({chore, &node});
  }
  if (is_crash || chore.kind == Kind::stop)
    run_.wait_until("go on", [&] { return node.is_retired || node.state > State::launched; });
  if (node.is_retired) return;
  switch (chore.kind) {
    case Kind::power:
      return cut_power(node);
    case Kind::kill: {
      std::vector<Process*> all = run_.kernel().living();
      std::erase_if(all, [&](Process* each) { return each->parent != node.postmaster; });
      if (!all.empty()) kill(*all[random_.below(all.size())]);
      return;
    }
    case Kind::stop:
      return stop(node, chore.choice<StopMode>());
    case Kind::failover:
      return fail_over(node);
    case Kind::full:
      disks_[node.number].full_until = run_.now() + kLongestFullDisk;
      return;
    case Kind::short_io:
      disks_[node.number].short_calls = kShortCalls;
      return;
    case Kind::trap:
      return traps_.set(chore, node);
    case Kind::release:
      return traps_.release_first();
    case Kind::lag:
      link_of(node).delay = std::chrono::milliseconds(chore.number);
      return;
    default:
      link_of(node).is_cut |= chore.kind == Kind::cut;
      if (link_of(node).walsender() != nullptr) run_.count(Count::connection_dropped);
      run_.note("drop", [&] { return "drops the connection of " + node.name; });
      link_of(node).drop();
  }
}

void Faults::heal() {
  disks_.clear();
  traps_.release_all();
  for (Link& link : links_) {
    link.is_cut = false;
    link.delay = {};
  }
  for (Process* process : run_.kernel().living()) {
    if (process->is_at_sync()) run_.kernel().end_hang(*process);
  }
}

void Faults::disarm() {
  armed_.clear();
  traps_.disarm();
  heal();
}

bool Faults::has_hanging_process() const {
  return std::ranges::any_of(run_.kernel().living(), &Process::hangs);
}

void Faults::cut_power(Node& node) {
  run_.count(Count::power_lost);
  if (node.state == State::recovering) run_.count(Count::crashed_in_recovery);
  run_.note("crash", [&] { return "cuts the power of " + node.name; });
  witness_.losing_power(node);
  std::vector<Process*> all = run_.kernel().living();
  std::erase_if(all, [&](const Process* each) { return run_.node_of(*each) != &node; });
  for (Process* each : all) {
    run_.injure(*each);
    run_.kernel().send_signal(*each, SIGKILL);
  }
  report(node.disk->lose_power(next_seed()));
}

void Faults::forget_failed_writes(Node& node) {
  if (node.disk && node.troubles.failed_calls > 0)
    report(node.disk->forget_failed_writes(next_seed()));
}

void Faults::report(const sim::native::Disk::Losses& losses) {
  if (!losses.files.empty()) run_.count(Count::writes_lost);
  if (!losses.names.empty()) run_.count(Count::names_lost);
  witness_.lost(losses);
  std::vector<std::string> parts;
  for (const auto& name : losses.names) parts.push_back(name.text());
  for (const auto& file : losses.files) parts.push_back(file.text());
  // The rest is seldom what matters.
  std::erase_if(parts, [](const std::string& part) {
    return part.find("/pg_wal/0") == std::string::npos &&
           (part.find("/base/") == std::string::npos || part.find(".init") != std::string::npos) &&
           part.find("/pg_control") == std::string::npos &&
           part.find("/pg_replslot/") == std::string::npos;
  });
  if (parts.empty()) return;
  run_.note("lost", [&] {
    const std::size_t more = parts.size() - std::min(parts.size(), kLossesShown);
    parts.resize(parts.size() - more);
    return fmt::format("the disk loses {}{}", sim::join(parts, "; "),
                       more > 0 ? fmt::format("; and {} more", more) : "");
  });
}

void Faults::kill(Process& victim) {
  Node& node = *run_.node_of(victim);
  run_.count(Count::process_killed);
  if (node.state == State::recovering) run_.count(Count::crashed_in_recovery);
  run_.note("crash", [&] { return "kills " + victim.name; });
  run_.injure(victim);
  run_.kernel().send_signal(victim, SIGKILL);
}

void Faults::stop(Node& node, StopMode mode) {
  node.stop_mode = node.state == State::stopping ? std::max(node.stop_mode, mode) : mode;
  node.interrupt(State::stopping);
  run_.kernel().send_signal(*node.postmaster, kStopSignals.at(static_cast<std::size_t>(mode)));
}

void Faults::fail_over(Node& heir) {
  Node& old = *run_.primary;
  if (&heir == &old) return;
  cut_power(old);
  old.is_retired = true;
  run_.primary = &heir;
  for (Link& link : links_) {
    Node& standby = link.standby;
    if (&standby != &heir && passes_through(standby, heir)) continue;
    if (standby.upstream != &old) link.drop();
    standby.upstream = &standby == &heir ? nullptr : &heir;
  }
  witness_.failed_over();
}

Fault Faults::fail(Process& process, int error) {
  run_.note(
      "fault", [&] { return fmt::format("gets the error \"{}\"", strerrordesc_np(error)); },
      &process);
  ++run_.node_of(process)->troubles.failed_calls;
  run_.injure(process);
  return {.error = error};
}

Fault Faults::fault_in(Process& process) {
  Node* node = run_.node_of(process);
  if (node == nullptr || !node->disk || !run_.is_server(process)) return {};
  if (const std::optional<Duration> pause = pause_for_busy_loop(process, *node))
    return {.hang = pause};
  if (process.is_at_sync()) return fault_in_sync(process, *node);
  DiskState& disk = disks_[node->number];
  if (run_.now() < disk.full_until && node->disk->would_take_space(process)) {
    run_.count(Count::disk_full);
    return fail(process, ENOSPC);
  }
  // The startup process takes a short read for the end of the WAL.
  const bool goes_on_after_short_call =
      process.call == SYS_pwrite64 ||
      (process.call == SYS_pread64 && run_.role_of(process) != "startup");
  if (disk.short_calls == 0 || !goes_on_after_short_call || process.arguments[2] < 2 ||
      !segment_named(Call::file_of(process)->name)) {
    return {};
  }
  --disk.short_calls;
  run_.count(Count::short_io);
  run_.note(
      "fault", [] { return "gets fewer bytes through than it asked for"; }, &process);
  return {.count = 1 + random_.below(process.arguments[2] - 1)};
}

Fault Faults::fault_in_sync(Process& process, Node& node) {
  if (armed_.empty() || !node.disk->would_save_something(process)) return {};
  const auto armed = std::ranges::find_if(armed_, [&](const Armed& each) {
    return each.node == &node && is_aimed_at(each.chore.choice<Target>(), process, node);
  });
  if (armed == armed_.end() ||
      (node.state == State::recovering && random_.below(kSyncsPerCrashInRecovery) != 0)) {
    return {};
  }
  const Armed due = *armed;
  armed_.erase(armed);
  if (due.chore.kind == Kind::fail) {
    run_.count(Count::sync_failed);
    node.disk->fail_sync(process);
    witness_.sync_failed(process);
    return fail(process, EIO);
  }
  const bool hangs = due.chore.kind == Kind::hang;
  if (hangs) run_.count(Count::sync_hung);
  if (!hangs) due_ = due;
  run_.note(
      "fault",
      [&] {
        return (hangs ? "hangs in the sync of " : "is about to sync ") +
               Call::file_of(process)->name;
      },
      &process);
  return {.hang = kLongestHang};
}

// A walsender polls without a pause at a timeline's end, and a logical one during a stop. Steps
// alone would take millions to reach any timeout.
std::optional<Duration> Faults::pause_for_busy_loop(const Process& process, const Node& node) {
  const bool is_stopping = node.state == State::stopping;
  if (!is_stopping && run_.role_of(process) != kStandbysSenderRole) return std::nullopt;
  auto& [polls, reads] = loops_[&process];
  if (!is_stopping && process.call != SYS_recvfrom) polls = 0;
  if (is_stopping && process.call == SYS_pread64 &&
      reads.emplace(Call::file_of(process)->name, process.arguments[3]).second)
    polls = 0;
  if (process.call != SYS_recvfrom || process.wait || ++polls % kPollsInBusyLoop != 0)
    return std::nullopt;
  return 1ms * (1U << std::min(polls / kPollsInBusyLoop, kMostDoublings));
}

// Whoever restarts a server makes room first.
void Faults::ended(const Process& process) {
  const Node* node = run_.node_of(process);
  if (node != nullptr && &process == node->postmaster) disks_.erase(node->number);
  loops_.erase(&process);
}

void Faults::stepped(Process& process) {
  if (const std::optional<Chore> crash = traps_.stepped(process))
    due_ = Armed{*crash, run_.node_of(process)};
  if (const std::optional<Armed> due = std::exchange(due_, {}))
    due->chore.kind == Kind::power ? cut_power(*due->node) : kill(process);
}

}  // namespace walsim::real
