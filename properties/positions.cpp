// Properties of the insert, write and flush positions.
#include <fmt/core.h>

#include <algorithm>

#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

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

Positions positions_of(const ServerView& server) {
  return {server.position(Position::flushed), server.position(Position::written),
          server.position(Position::inserted)};
}

// In recovery these positions stand still.
bool inserts_wal(const ServerView& server) {
  return is_standby(server) ? may_be_promoted(server) : writes_wal(server);
}

void watch_order(ServerView& server) {
  if (is_standby(server))
    leave_unjudged(server.system, "positions-ordered", "a standby's receive and replay positions");
  // A crash resets this with the positions themselves.
  auto& earlier = ghost_until_crash<Positions>(server, "positions");
  earlier.set(positions_of(server));
  on<PositionPublished>(server, [&](const PositionPublished& /*event*/) {
    const Positions now = positions_of(server);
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
    if (event.flush <= event.write) return;
    sim::fail("positions-ordered",
              fmt::format("{} sees the flush position {} ahead of the write position {}",
                          event.process.name, to_string(event.flush), to_string(event.write)));
  });
}

// A standby has also flushed what it has received, and what it has replayed from its own files.
Lsn flush_position(const ServerView& server) {
  const Lsn written_here = server.position(Position::flushed);
  if (!is_standby(server)) return written_here;
  return std::max({written_here, server.received().lsn, server.replayed().lsn});
}

void watch_sends(ServerView& server) {
  on<WalSent>(server, [&server](const WalSent& event) {
    const Lsn flushed = flush_position(server);
    if (event.end <= flushed) return;
    sim::fail("sent-is-flushed",
              fmt::format("{} sends the WAL up to {}, but it is flushed only to {}",
                          event.process.name, to_string(event.end), to_string(flushed)));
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
