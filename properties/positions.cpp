// Properties of the insert, write and flush positions.
#include <fmt/core.h>

#include <algorithm>
#include "model/standby/standby.hpp"
#include "properties/on_server.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

struct Positions {
  Lsn flush;
  Lsn write;
  Lsn insert;

  bool operator==(const Positions&) const = default;
};

std::string to_string(const Positions& positions) {
  return fmt::format("flush {}, write {}, insert {}", to_string(positions.flush),
                     to_string(positions.write), to_string(positions.insert));
}

Positions positions_of(const XLogCtlData& XLogCtl) {
  return {XLogCtl.logFlushResult.get(), XLogCtl.logWriteResult.get(),
          XLogCtl.logInsertResult.get()};
}

// In recovery these positions stand still.
bool inserts_wal(const Server& server) {
  return is_standby(server) ? server.standby->config.promotion != Promotion::never
                            : writes_wal(server);
}

void watch_order(Server& server) {
  if (is_standby(server))
    leave_unjudged(server.system, "positions-ordered", "a standby's receive and replay positions");
  // A crash resets this with the positions themselves.
  auto& earlier =
      server.ShmemInitStruct<sim::Cell<Positions>>(server.system, ghost_name(server, "positions"));
  earlier.set(positions_of(server.XLogCtl));
  on<PositionPublished>(server, [&](const PositionPublished& /*event*/) {
    const Positions now = positions_of(server.XLogCtl);
    const Positions before = earlier.get();
    const auto fail = [&](const std::string& what) { sim::fail("positions-ordered", what); };
    if (now.flush > now.write || now.write > now.insert) {
      fail("the positions are out of order: " + to_string(now));
    }
    if (now.flush < before.flush || now.write < before.write || now.insert < before.insert) {
      fail(fmt::format("a position went back: from {} to {}", to_string(before), to_string(now)));
    }
    earlier.set(now);
  });
  on<PositionsRefreshed>(server, [](const PositionsRefreshed& event) {
    const auto& [Write, Flush] = event.backend.LogwrtResult;
    if (Flush.peek() <= Write.peek()) return;
    sim::fail(
        "positions-ordered",
        fmt::format("{} sees the flush position {} ahead of the write position {}",
                    event.backend.proc.name, to_string(Flush.peek()), to_string(Write.peek())));
  });
}

// A standby has also flushed what it has received, and what it has replayed from its own files.
Lsn flush_position(const Server& server) {
  const Lsn written_here = server.XLogCtl.logFlushResult.get();
  if (!is_standby(server)) return written_here;
  return std::max({written_here, server.standby->WalRcv.flushedUpto.get().lsn,
                   server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr.get().lsn});
}

void watch_sends(Server& server) {
  on<WalSent>(server, [&server](const WalSent& event) {
    const Lsn flushed = flush_position(server);
    if (event.end <= flushed) return;
    sim::fail("sent-is-flushed",
              fmt::format("{} sends the WAL up to {}, but it is flushed only to {}",
                          event.backend.proc.name, to_string(event.end), to_string(flushed)));
  });
}

const sim::Register<sim::Property> position_properties{
    property_about({writes_wal, inserts_wal, "the standby is never promoted"}, "positions-ordered",
                   "Flush <= write <= insert, and none goes back", watch_order),
    property_about(kWalSenders, "sent-is-flushed",
                   "Nothing is sent beyond the sending server's flush position", watch_sends),
};

}  // namespace
}  // namespace walsim::properties
