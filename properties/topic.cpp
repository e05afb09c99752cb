#include "properties/topic.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

struct IdleProperties {
  std::vector<std::string> names;
};

bool holds_on_some_server(const sim::System& system, bool (*condition)(const ServerView&)) {
  return std::ranges::any_of(servers_of(system),
                             [&](const ServerView* s) { return condition(*s); });
}

void declare_idle(sim::System& system, std::string_view property, std::string_view absence) {
  system.find_or_make<IdleProperties>().names.emplace_back(property);
  system.add_bound(fmt::format("{} has nothing to judge where {}", property, absence));
}

}  // namespace

std::function<bool(sim::System&)> about(std::string_view property, Topic topic,
                                        std::function<void(ServerView&)> watch) {
  return [name = std::string(property), topic, watch = std::move(watch)](sim::System& system) {
    if (!holds_on_some_server(system, topic.can_be_on)) return false;
    if (!holds_on_some_server(system, topic.is_on)) declare_idle(system, name, topic.absence);
    return on_every_server(watch)(system);
  };
}

sim::Property property_about(Topic topic, std::string_view name, std::string summary,
                             std::function<void(ServerView&)> watch) {
  return {std::string(name), std::move(summary), about(name, topic, std::move(watch))};
}

void leave_unjudged(sim::System& system, std::string_view property, std::string_view what) {
  system.add_bound(fmt::format("{} does not judge {}", property, what));
}

std::span<const std::string> idle_properties(const sim::System& system) {
  const auto* idle = system.find<IdleProperties>();
  if (idle == nullptr) return {};
  return idle->names;
}

bool is_any_server(const ServerView& /*server*/) { return true; }
bool writes_wal(const ServerView& server) { return server.scope != ServerScope::processes; }
bool is_whole(const ServerView& server) { return server.scope == ServerScope::whole; }
bool is_primary(const ServerView& server) { return is_whole(server) && !is_standby(server); }
bool is_standby(const ServerView& server) { return server.standby_role.has_value(); }

bool has_real_primary(const ServerView& server) {
  const ServerView* primary = is_standby(server) ? server.standby_role->primary : nullptr;
  return primary != nullptr && !is_standby(*primary);
}

bool may_be_promoted(const ServerView& server) {
  return is_standby(server) && server.standby_role->may_be_promoted;
}

bool waits_for_standby(const ServerView& server) { return server.sync_rep_mode.has_value(); }
bool can_crash(const ServerView& server) { return server.crash_plan.has_value(); }
bool has_walsenders(const ServerView& server) {
  return std::ranges::any_of(server.processes, &ProcessView::is_walsender);
}
bool has_waiters(const ServerView& server) { return server.has(BackendType::lsn_waiter); }
bool has_readers(const ServerView& server) {
  return has_walsenders(server) || server.has(BackendType::reader);
}
bool reads_wal(const ServerView& server) {
  return has_readers(server) || server.has(BackendType::startup);
}

}  // namespace walsim::properties
