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

ServerView* standby_of(const sim::System& system) {
  const auto servers = servers_of(system);
  return !servers.empty() && servers.back()->standby_role ? servers.back() : nullptr;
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
