#include "properties/on_server.hpp"

#include <algorithm>

namespace walsim::properties {
namespace {

using namespace model;

std::optional<WalFileName> newest_file(const ServerView& server, Lsn lsn,
                                       std::optional<TimeLine> tli) {
  const Geometry& geometry = server.config.geometry;
  std::optional<WalFileName> found;
  for (const WalFileName& name : server.segment_files()) {
    if (tli && name.tli != *tli) continue;
    if (geometry.XLogFromFileName(name) == geometry.XLByteToSeg(lsn)) found = name;
  }
  return found;
}

}  // namespace

sim::Cell<sim::Tickets>& ghost_of(ServerView& server, const ProcessView& process,
                                  const std::string& name, sim::Tickets initial) {
  auto& cell = server.system.make<sim::Cell<sim::Tickets>>(
      server.system, "ghost." + process.name + "." + name, initial);
  server.add_to_shared_memory(cell.id());
  cell.belongs_to(process.id);
  return cell;
}

ServerView& first_server(const sim::System& system) { return *servers_of(system).front(); }

std::vector<ServerView*> standbys_of(const sim::System& system) {
  std::vector<ServerView*> standbys;
  for (ServerView* server : servers_of(system)) {
    if (server->standby_role) standbys.push_back(server);
  }
  return standbys;
}

bool has_segment_file(const ServerView& server, Lsn lsn, std::optional<TimeLine> tli) {
  return newest_file(server, lsn, tli).has_value();
}

WalImage image_of_files(const ServerView& server, Lsn start, Lsn end, std::optional<TimeLine> tli) {
  WalImage image(start);
  for (Lsn at = start; at < end; at = at.page_end()) {
    const std::optional<WalFileName> name = newest_file(server, at, tli);
    image.put(at, std::min(end, at.page_end()) - at,
              name ? server.page_in_file(*name, at, false) : Page{});
  }
  return image;
}

TimedPosition usable_wal(const ServerView& standby) {
  TimedPosition usable = standby.received();
  if (const sim::Cell<Lsn>* confirmed = standby.promises.confirmed) {
    usable.lsn = std::min(usable.lsn, confirmed->get());
  }
  return usable;
}

Lsn sendable_wal(const ServerView& server, BackendType sender) {
  const bool logical = sender == BackendType::logical_sender;
  if (!server.in_recovery())
    return server.position(logical ? Position::flushed : server.promises.streams_to);
  const TimedPosition replayed = server.replayed();
  if (logical) return replayed.lsn;
  const TimedPosition received = usable_wal(server);
  return received.tli == replayed.tli ? std::max(received.lsn, replayed.lsn) : replayed.lsn;
}

Lsn awaited_position(const ServerView& server, WaitLSNType type) {
  if (type == WaitLSNType::primary_flush) return server.position(Position::flushed);
  const Lsn replayed = server.replayed().lsn;
  if (type == WaitLSNType::standby_replay) return replayed;
  return std::max(replayed, type == WaitLSNType::standby_write ? server.received_unflushed()
                                                               : usable_wal(server).lsn);
}

bool is_due(const ServerView& server, WaitLSNType type, Lsn target) {
  return awaited_position(server, type) >= target ||
         (type != WaitLSNType::primary_flush && !server.in_recovery());
}

bool has_news(const fact::WalSenderAsleep& sleeper) {
  const ServerView& server = sleeper.server;
  if (sendable_wal(server, sleeper.process.type) >= sleeper.wanted) return true;
  if (sleeper.flush_wanted.valid())
    return server.position(Position::flushed) >= sleeper.flush_wanted;

  // The end of its timeline is news too.
  if (sleeper.cascading_on == TimeLine{}) return false;
  return !server.in_recovery() || server.replayed().tli != sleeper.cascading_on;
}

}  // namespace walsim::properties
