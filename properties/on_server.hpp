// Watching one server, and what several properties work out from its view.
#pragma once

#include <chrono>
#include <optional>

#include "model/wal/facts.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/obligation.hpp"

namespace walsim::properties {

// Makes `watch(server)` the `attach` of a property that applies wherever there is a server. It is
// called for each of them.
template <class Watch>
auto on_every_server(Watch watch) {
  return [watch](sim::System& system) {
    for (model::ServerView* server : model::servers_of(system)) watch(*server);
    return !model::servers_of(system).empty();
  };
}

// System::on(), for the facts of one server.
template <class Fact, class Handler>
void on(const model::ServerView& server, Handler handler) {
  server.system.on<Fact>([&server, handler](const Fact& fact) {
    if (&fact.server == &server) handler(fact);
  });
}

// A cell in which a monitor remembers something of this server.
template <class T>
sim::Cell<T>& ghost(const model::ServerView& server, std::string_view name, T initial = {}) {
  return server.system.make<sim::Cell<T>>(server.system, ("ghost." + server.prefix).append(name),
                                          std::move(initial));
}

// The same, but a crash of the server resets it.
template <class T>
sim::Cell<T>& ghost_until_crash(model::ServerView& server, std::string_view name, T initial = {}) {
  sim::Cell<T>& cell = ghost(server, name, std::move(initial));
  server.add_to_shared_memory(cell.id());
  return cell;
}

// The same for what one process owes, or is at work on.
sim::Cell<sim::Tickets>& ghost_of(model::ServerView& server, const model::ProcessView& process,
                                  const std::string& name, sim::Tickets initial = {});

// Where the WAL comes from: the primary, or the standby that a script feeds. There must be one.
model::ServerView& first_server(const sim::System& system);

// A standby comes before one that streams from it.
std::vector<model::ServerView*> standbys_of(const sim::System& system);

// Whether pg_wal has a file for the segment of `lsn`: on timeline `tli`, or else on any.
bool has_segment_file(const model::ServerView& server, model::Lsn lsn,
                      std::optional<model::TimeLine> tli = {});

// What pg_wal's files hold from `start` to `end`, on `tli` or else on the newest timeline; zeros
// where there is none.
model::WalImage image_of_files(const model::ServerView& server, model::Lsn start, model::Lsn end,
                               std::optional<model::TimeLine> tli = {});

// How far a standby ought to use the WAL that it has received.
model::TimedPosition usable_wal(const model::ServerView& standby);

// How far a walsender of this type ought to send.
model::Lsn sendable_wal(const model::ServerView& server, model::BackendType sender);

// The position that WAIT FOR ought to go by, and whether a wait for `target` ought to end.
model::Lsn awaited_position(const model::ServerView& server, model::WaitLSNType type);
bool is_due(const model::ServerView& server, model::WaitLSNType type, model::Lsn target);

// Whether what a walsender sleeps for has come.
bool has_news(const model::fact::WalSenderAsleep& sleeper);

inline double seconds(sim::Duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace walsim::properties
