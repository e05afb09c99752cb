#include "model/systems/waiters.hpp"

#include <set>

namespace walsim::model {
namespace {

sim::SettingType waiters_type() { return words_of({kWaitLSNModes.begin(), kWaitLSNModes.end()}); }

sim::Setting waiters_setting() {
  return {"waiters", "none", waiters_type(), "Backends in WAIT FOR, by the position they wait on"};
}

const sim::Register<sim::SettingGroup> settings_of_waiters{
    {"primary", {waiters_setting()}}, {"scripted primary", {waiters_setting()}}};

std::vector<Lsn> targets_in(const Server& server, const Operations& operations) {
  const Geometry& geometry = server.config.geometry;
  std::set<Lsn> targets;
  Lsn end = server.start_lsn;
  for (const Operation& operation : operations) {
    if (operation.action == Action::flush) continue;
    end = operation.action == Action::switch_segment
              ? geometry.round_up_to_segment(end)
              : geometry.XLogBytePosToEndRecPtr(geometry.XLogRecPtrToBytePos(end) +
                                                MAXALIGN(operation.bytes));
    targets.insert(end);
  }
  for (Lsn edge = server.start_lsn.page_end(); edge < end; edge += XLOG_BLCKSZ)
    targets.insert(edge);
  targets.insert(end + 1);
  return {targets.begin(), targets.end()};
}

// commands/wait.c. A waiter on a standby's own flush position begins once that is promoted.
SIM_FUNCTION(void, ExecWaitStmt, Backend& me, WaitLSNType type, const std::vector<Lsn>& targets) {
  const auto may_begin = [&] {
    return type != WaitLSNType::primary_flush || !me.server.in_recovery();
  };
  const Lsn target = sim::atomic({.operation = "WAIT FOR", .ready = may_begin, .idle = true}, [&] {
    return targets[sim::choose("which position is waited for",
                               static_cast<std::uint32_t>(targets.size()))];
  });
  sim::report(fact::LSNWaitBegun{{me, type, target}});

  bool reached = false;
  if (PG_TRY([&] { reached = WaitForLSN(me, type, target); })) return deleteLSNWaiter(me, type);
  if (reached) {
    sim::note("result", [&] { return "returns success, for " + to_string(target); });
  } else {
    elog("ERROR",
         "recovery is not in progress: it ended before target LSN " + me.config.lsn_text(target),
         sim::kErrorNote);
  }
  sim::report(fact::LSNWaitEnded{{me, type, target}, reached});
}

}  // namespace

void add_waiters(Server& server, const sim::Settings& settings, const Operations& operations) {
  const std::vector<std::string> modes = words_in(settings.text("waiters"));
  // Only the model "replication" has both settings. There each server takes its own waiters.
  const bool is_alone = settings.has("promote") != settings.has("inserters");
  std::vector<WaitLSNType> types;
  const std::vector<Lsn>* targets = nullptr;
  for (Size i = 0; i < modes.size(); ++i) {
    const auto type = static_cast<WaitLSNType>(std::ranges::find(kWaitLSNModes, modes[i]) -
                                               kWaitLSNModes.begin());
    const bool on_primary = type == WaitLSNType::primary_flush;
    if (on_primary != (server.standby == nullptr)) {
      if (!is_alone) continue;
      if (!on_primary) throw sim::InputError("a waiter on " + modes[i] + " needs a standby");
      if (!server.standby_role->may_be_promoted) {
        throw sim::InputError(
            "a waiter on primary_flush needs promote, as the primary is a script");
      }
    }
    if (targets == nullptr)
      targets = &server.system.make<std::vector<Lsn>>(targets_in(server, operations));
    types.push_back(type);
    server.spawn(
        numbered("waiter", i, modes.size()),
        [type, targets](Backend& me) { ExecWaitStmt(me, type, *targets); },
        BackendType::lsn_waiter);
  }
  if (types.empty()) return;
  server.ShmemInitStruct<WaitLSNState>(server, types);
  server.system.add_bound(
      "a waiter waits once and with no timeout: for the end of a record or page, or for more");
}

}  // namespace walsim::model
