#include "properties/subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/standby/standby.hpp"

namespace walsim::properties {
namespace {

using namespace model;

struct IdleProperties {
  std::vector<std::string> names;
};

bool holds_on_some_server(const sim::System& system, bool (*condition)(const Server&)) {
  return std::ranges::any_of(servers_of(system), [&](const Server* s) { return condition(*s); });
}

void declare_idle(sim::System& system, std::string_view property, std::string_view absence) {
  auto* idle = system.find<IdleProperties>();
  (idle != nullptr ? *idle : system.make<IdleProperties>()).names.emplace_back(property);
  system.add_bound(fmt::format("{} has nothing to judge where {}", property, absence));
}

}  // namespace

std::function<bool(sim::System&)> about(std::string_view property, Subject subject,
                                        std::function<void(Server&)> watch) {
  return [name = std::string(property), subject, watch = std::move(watch)](sim::System& system) {
    if (!holds_on_some_server(system, subject.can_be_on)) return false;
    if (!holds_on_some_server(system, subject.is_on)) declare_idle(system, name, subject.absence);
    return on_every_server(watch)(system);
  };
}

sim::Property property_about(Subject subject, std::string_view name, std::string summary,
                             std::function<void(Server&)> watch) {
  return {std::string(name), std::move(summary), about(name, subject, std::move(watch))};
}

void leave_unjudged(sim::System& system, std::string_view property, std::string_view what) {
  add_bound_once(system, fmt::format("{} does not judge {}", property, what));
}

std::span<const std::string> idle_properties(const sim::System& system) {
  const auto* idle = system.find<IdleProperties>();
  if (idle == nullptr) return {};
  return idle->names;
}

bool is_any_server(const Server& /*server*/) { return true; }
bool writes_wal(const Server& server) { return server.scope != ServerScope::processes; }
bool is_whole(const Server& server) { return server.scope == ServerScope::whole; }
bool is_primary(const Server& server) { return is_whole(server) && !is_standby(server); }
bool is_standby(const Server& server) { return server.standby != nullptr; }

bool has_real_primary(const Server& server) {
  return is_standby(server) && server.standby->walsenderProc != nullptr;
}

bool can_crash(const Server& server) { return server.postmaster != nullptr; }
bool has_walsenders(const Server& server) { return !server.WalSndCtl.walsnds.empty(); }
bool has_readers(const Server& server) {
  return has_walsenders(server) || server.local_readers > 0;
}
bool reads_wal(const Server& server) {
  return has_readers(server) || server.startupProc != nullptr;
}

}  // namespace walsim::properties
