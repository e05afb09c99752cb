// Properties of a smart or fast stop. A real server has judges of its own for them.
#include <fmt/core.h>

#include <algorithm>

#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

bool is_stopped(const ServerView& server) { return server.shutdown_mode.has_value(); }

constexpr Topic kStops{is_primary, is_stopped, "no server is stopped"};

void watch_end_of_stop(ServerView& server) {
  for (const ProcessView* process : server.processes) {
    if (process->type != BackendType::postmaster) continue;
    auto& stopping = ghost_of(server, *process, "stopping");
    sim::Liveness::of(server.system)
        .obligations.push_back({"shutdown-terminates", sim::Deadline::eventually, process->id,
                                &stopping, [](sim::Ticket) { return "finish the stop"; }});
    on<StopRequested>(server, [&](const auto& /*stop*/) { stopping.set(sim::Tickets::one()); });
    on<ServerStopped>(server, [&](const auto& /*stop*/) { stopping.set({}); });
  }
}

// A physical client is owed the shutdown checkpoint too, and a logical one all that lies before.
void watch_delivery(ServerView& server) {
  if (!is_stopped(server)) return;
  auto& least_sent =
      ghost(server, "least sent at an exit", std::pair(Lsn{UINT64_MAX}, Lsn{UINT64_MAX}));
  auto& checkpoint = ghost<Lsn>(server, "end of WAL before the shutdown checkpoint");
  on<WalSenderDone>(server, [&](const WalSenderDone& done) {
    auto& [physical, logical] = least_sent.edit();
    Lsn& least = done.process.type == BackendType::physical_sender ? physical : logical;
    least = std::min(least, done.sent);
  });
  on<RecordReserved>(server, [&](const RecordReserved& reserved) {
    if (reserved.record.kind != RecordKind::CHECKPOINT_SHUTDOWN) return;
    const Geometry& geometry = server.config.geometry;
    checkpoint.set(
        geometry.XLogBytePosToEndRecPtr(geometry.XLogRecPtrToBytePos(reserved.record.inserted_at)));
  });
  on<ServerStopped>(server, [&](const ServerStopped& /*stop*/) {
    const auto require = [](std::string_view kind, Lsn sent, Lsn owed) {
      if (sent >= owed) return;
      sim::fail(
          "shutdown-delivers",
          fmt::format("a {} walsender has exited at {}, but its client is owed the WAL up to {}",
                      kind, to_string(sent), to_string(owed)));
    };
    require("physical", least_sent.get().first, server.position(Position::reserved));
    require("logical", least_sent.get().second, checkpoint.get());
  });
  leave_unjudged(server.system, "shutdown-delivers", "a walsender that ends with an error");
}

const sim::Register<sim::Property> shutdown_properties{
    property_about(kStops, "shutdown-terminates", "A stop comes to an end, under weak fairness",
                   watch_end_of_stop),
    property_about(kStops, "shutdown-delivers",
                   "A primary that stops cleanly has sent all its WAL to those who stream it",
                   watch_delivery),
};

const sim::Register<sim::Goal> shutdown_goals{
    {"stop-completed", "A server was stopped, and every process exited",
     reached_by<ServerStopped>()},
    {"walsender-stopped", "A walsender sent all that it had, and exited for a stop",
     reached_by<WalSenderDone>()},
};

}  // namespace
}  // namespace walsim::properties
