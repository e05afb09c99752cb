#include "model/systems/servers.hpp"

namespace walsim::model {

Server& make_server(sim::System& system, const sim::Settings& settings, const InitialWal& initial,
                    std::string prefix) {
  auto& server = system.make<Server>(system, Config(settings), initial, std::move(prefix));
  server.promises.wakeup_steps = settings.count("wakeup_step_limit");
  return server;
}

void add_reader_bounds(Server& server) {
  if (server.WalSndCtl.walsnds.empty() && !server.has(BackendType::reader)) return;
  const Faults& faults = server.config.faults;
  if (faults.consumer_disconnects || faults.failed_opens || server.checkpointerProc != nullptr) {
    server.system.add_bound(
        "a scripted client whose walsender or reader has ended with an error never reconnects");
  }
}

std::string numbered(std::string_view role, Size i, Size count) {
  return count == 1 ? std::string(role) : fmt::format("{}{}", role, i + 1);
}

ReplicationKind walsender_kind(const std::string& sender, Size i) {
  const bool logical = sender == "logical" || (sender == "mixed" && i % 2 == 0);
  return logical ? ReplicationKind::logical : ReplicationKind::physical;
}

}  // namespace walsim::model
