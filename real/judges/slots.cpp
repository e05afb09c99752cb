#include "real/judges/slots.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::real {

// The files come first, as a slot may move on and let a segment go. A standby may move its own back
// to WAL that is gone, and is judged by whether it catches up.
void check_slots(ServerRun& run, Session& session) {
  if (!run.setup.checks("slot-retains-wal")) return;
  const model::Geometry& geometry = run.setup.geometry;
  model::SegNo oldest{UINT64_MAX};
  for (const model::WalFileName& file : session.node.segments())
    oldest = std::min(oldest, geometry.XLogFromFileName(file));
  const bool has_limit = std::ranges::any_of(
      std::array{"max_slot_wal_keep_size", "idle_replication_slot_timeout"},
      [&](const char* name) { return run.setup.server_settings.contains(name); });

  for (const auto& slot :
       session.query("SELECT slot_name, restart_lsn, wal_status, slot_type FROM "
                     "pg_replication_slots WHERE slot_name NOT LIKE 'standby%'")) {
    const auto violate = [&](const std::string& what) {
      run.violate_and_end("slot-retains-wal", run.id_of(session.backend()),
                          fmt::format("the slot {} of {} {}", slot[0], session.node.name, what));
    };
    if (const auto lsn = model::parse_lsn(slot[1]); lsn && geometry.XLByteToSeg(*lsn) < oldest) {
      // A conflict with recovery leaves a standby's logical slot its position.
      if (slot[2] == "lost" && slot[3] == "logical" && session.node.number != 0) continue;
      violate(fmt::format("has not been invalidated, and its WAL at {} is removed", slot[1]));
    } else if (slot[1].empty() && slot[2] == "lost" && !has_limit) {
      violate("has been invalidated, although no limit is set");
    }
  }
}

}  // namespace walsim::real
