#include "sim/shrink/recast.hpp"

#include <map>

namespace walsim::sim {
namespace {

using Roles = std::map<std::string, std::vector<ProcessId>>;

Roles roles_of(const std::vector<std::string>& names) {
  Roles roles;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string role = names[i].substr(0, names[i].find_last_not_of("0123456789") + 1);
    roles[role].push_back(static_cast<ProcessId>(i));
  }
  return roles;
}

Schedule hand_over(const Schedule& schedule, const Roles& from, Roles to) {
  std::map<ProcessId, ProcessId> successors;
  for (const auto& [role, ids] : from) {
    for (std::size_t i = 0; i < std::min(ids.size(), to[role].size()); ++i) {
      successors[ids[i]] = to[role][i];
    }
  }
  Schedule moves;
  for (const Move& move : schedule) {
    const auto found = successors.find(move.process);
    if (found != successors.end()) moves.push_back({found->second, move.choices});
  }
  return moves;
}

}  // namespace

std::vector<Schedule> recast(const Schedule& schedule, const std::vector<std::string>& old_names,
                             const std::vector<std::string>& new_names) {
  if (old_names == new_names) return {schedule};
  const Roles to = roles_of(new_names);
  Roles from = roles_of(old_names);
  std::vector<Schedule> ways = {hand_over(schedule, from, to)};

  std::vector<bool> moves(old_names.size());
  for (const Move& move : schedule) moves[index(move.process)] = true;
  for (auto& [role, ids] : from) {
    std::erase_if(ids, [&](ProcessId id) { return !moves[index(id)]; });
  }
  Schedule closed_up = hand_over(schedule, from, to);
  if (closed_up != ways.front()) ways.push_back(std::move(closed_up));
  return ways;
}

}  // namespace walsim::sim
