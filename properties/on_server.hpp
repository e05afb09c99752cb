#pragma once

#include <optional>

#include "model/server/events.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::properties {

// Makes `watch(server)` the `attach` of a property that applies wherever there is a server. It is
// called for each of them.
template <class Watch>
auto on_every_server(Watch watch) {
  return [watch](sim::System& system) {
    for (model::Server* server : model::servers_of(system)) watch(*server);
    return !model::servers_of(system).empty();
  };
}

// System::on(), for the events of one server.
template <class Event, class Handler>
void on(const model::Server& server, Handler handler) {
  server.system.on<Event>([&server, handler](const Event& event) {
    if constexpr (requires { event.backend; }) {
      if (&event.backend.server == &server) handler(event);
    } else if (&event.server == &server) {
      handler(event);
    }
  });
}

// The name of a cell that a monitor keeps for this server.
std::string ghost_name(const model::Server& server, std::string_view what);

// Whether pg_wal has a file for the segment of `lsn`: on timeline `tli`, or else on any.
bool has_segment_file(const model::Server& server, model::Lsn lsn,
                      std::optional<model::TimeLine> tli = {});

// What pg_wal's files hold from `start` to `end`, on `tli` or else on the newest timeline; zeros
// where there is none.
model::WalImage image_of_files(const model::Server& server, model::Lsn start, model::Lsn end,
                               std::optional<model::TimeLine> tli = {});

}  // namespace walsim::properties
