#include "model/postgres/replication/connection.hpp"

#include <fmt/core.h>

namespace walsim::model {

std::string to_string(const StartReplicationCmd& cmd) {
  if (!cmd.startpoint.valid()) return "none";
  return fmt::format("START_REPLICATION {} TIMELINE {}", to_string(cmd.startpoint),
                     to_string(cmd.timeline));
}

std::string to_string(const WalMessage& message) {
  if (message.switchpoint.valid()) return "CopyDone at " + to_string(message.switchpoint);
  const WalImage& wal = message.wal;
  const std::string what =
      wal.start() == wal.end()
          ? "a keepalive"
          : fmt::format("the WAL from {} to {}", to_string(wal.start()), to_string(wal.end()));
  if (!message.primary_flush.valid()) return what;
  return fmt::format("{} (primary flushed to {})", what, to_string(message.primary_flush));
}

std::string to_string(const StandbyReply& reply) {
  return fmt::format("write {} flush {}{}{}", to_string(reply.write), to_string(reply.flush),
                     reply.apply.valid() ? " apply " + to_string(reply.apply) : "",
                     reply.confirmed.valid() ? " confirmed " + to_string(reply.confirmed) : "");
}

std::string_view to_string(ConnectionState state) {
  if (state == ConnectionState::closed) return "closed";
  return state == ConnectionState::requested ? "requested" : "streaming";
}

Connection::Connection(sim::System& system, sim::Duration delay)
    : state(system, "connection"),
      request(system, "connection.request"),
      to_standby(system, "connection.to_standby", delay),
      to_primary(system, "connection.to_primary", delay),
      lost_for_good(system, "connection.lost_for_good") {}

StartReplicationCmd Connection::accept() {
  const auto requested = [&] { return state.get() == ConnectionState::requested; };
  return sim::atomic({.operation = "accept", .cell = &state, .ready = requested, .idle = true},
                     [&] {
                       state.set(ConnectionState::streaming);
                       return std::exchange(request.edit(), {});
                     });
}

void Connection::close() {
  state.set(ConnectionState::closed);
  request.set({});
  to_standby.clear();
  to_primary.clear();
}

bool Connection::is_writable() const {
  constexpr std::size_t kMostUnreadMessages = 64;
  return to_standby.arrived.get().size() < kMostUnreadMessages;
}

}  // namespace walsim::model
