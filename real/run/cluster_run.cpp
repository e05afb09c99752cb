#include "real/run/cluster_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "real/judges/timelines.hpp"

namespace walsim::real {

bool ClusterRun::start_keepers() {
  for (Node& node : nodes) {
    node.is_open = !setup.needs_keepers();
    if (node.is_open) continue;
    Keeper& keeper = keepers_.emplace_back(*this, node, promises_, examination_);
    add_client(node.name + "'s keeper", [&keeper] { keeper.run(); });
  }
  return prepare("the standbys to stream", [&] {
    return std::ranges::all_of(nodes, [&](const Node& each) {
      return each.is_open && (!each.is_standby || received_.stream_of(each).end.valid());
    });
  });
}

void ClusterRun::start() {
  for (Node& node : nodes) {
    if (node.is_standby) links_.emplace_back(*this, node);
  }
  if (!start_servers() || !start_keepers()) return;
  scripts_.start_setup();
  if (!prepare("setup_sql to end", [&] { return scripts_.are_done(); })) return;
  monitor_ = add_client("monitor's client", [this] { monitor(); });
  if (!prepare("the replication slots", [&] { return monitors_session_ != nullptr; })) return;
  add_clients();
  const auto is_warm = [&] {
    return std::ranges::all_of(inserters_, &Inserter::is_warm) &&
           std::ranges::all_of(consumers_, &Consumer::awaited) && at_rest();
  };
  if (!prepare("the clients to connect", is_warm)) return;
  for (Consumer& each : consumers_) each.is_to_read = true;
  run_aside({});
  if (!prepare("the readers", is_warm)) return;

  for (const std::string& place : setup.breakpoints) {
    if (!server.code.site_named(place.substr(0, place.find('*')))) count(Count::place_unknown);
  }
  has_begun_ = true;
  last_progress_ = now();
  for (Process* process : kernel().living()) joined(*process);
  scripts_.start_workload();
  run_aside({});
}

sim::Tally ClusterRun::tally() const {
  sim::Tally tally = ServerRun::tally();
  tally.output = files_.written.hash();
  return tally;
}

sim::Values ClusterRun::values(std::optional<ProcessId> owner) const {
  if (owner || steps() == 0) return {};
  sim::Values values = gauges();
  values.emplace_back("seconds",
                      fmt::format("{:.6f}", std::chrono::duration<double>(now()).count()));
  return values;
}

sim::Values ClusterRun::gauges() const {
  sim::Values values;
  for (const Node& node : nodes) {
    const auto add = [&](std::string_view name, std::string value) {
      values.emplace_back(fmt::format("{}.{}", node.number == 0 ? "primary" : node.name, name),
                          std::move(value));
    };
    add("state", node.state_text());
    add("written",
        to_string(node.number == 0 ? files_.written.end() : received_.stream_of(node).end));
    if (node.number == 0) add("synced", to_string(files_.written.synced_end()));
    for (const Consumer& each : consumers_) {
      if (&each.node == &node) add(each.name + ".delivered", to_string(each.position()));
    }
    std::vector<std::string> names;
    for (const model::WalFileName& name : node.segments()) names.push_back(to_string(name));
    add("pg_wal", sim::join(names, " "));
    add("open", open_segments(node));
  }
  return values;
}

std::string ClusterRun::open_segments(const Node& node) const {
  std::vector<std::string> uses;
  for (const Process* process : kernel().living()) {
    if (node_of(*process) != &node) continue;
    for (const auto& [number, file] : process->files) {
      if (const auto segment = segment_named(file->name))
        uses.push_back(fmt::format("{}={}", process->name, to_string(*segment)));
    }
  }
  return sim::join(uses, ";");
}

void ClusterRun::joined(Process& process) {
  if (process.parent == nullptr || !is_server(process)) return;
  Node& node = *node_of(process);
  files_.joined(process);
  races_.joined(process);
  if (node.number == 0) wakeups_.joined(process);
  if (!has_begun_) return;
  if (is_under_test(process)) set_breakpoints(process, server.code, setup.breakpoints);
  faults_.joined(process);
  if (role_of(process) != "startup" || steps() == 0) return;
  faults_.forget_failed_writes(node);
  if (&node == primary) promises_.primary_recovers();
  if (node.number == 0) files_.read_back(node);
}

void ClusterRun::logged(Process& process, const LogLine& line) {
  scripts_.logged(process, line);
  races_.logged(process, line);
  if (line.text.starts_with("LOG:  restored log file")) count(Count::segment_restored);
  if (line.text.ends_with("shutdown request")) note_streams(process);
}

std::optional<Count> ClusterRun::known_cause(const Process& process) const {
  if (races_.is_victim_of_switch(process)) return Count::switch_panic;
  // Once the new timeline has reached the next segment, the standby has streamed from there.
  if (has_logged(process, "PANIC:  could not open file") && role_of(process) == "startup" &&
      abandoned_record(*node_of(process), *primary, setup.geometry)) {
    return Count::abandoned_record_awaited;
  }
  return std::nullopt;
}

void ClusterRun::calling(Process& process) {
  if (node_of(process) == nullptr && scripts_.calling(process)) last_progress_ = now();
  if (is_server(process)) {
    files_.calling(process);
    received_.calling(process);
    races_.calling(process);
  }
  ServerRun::calling(process);
}

void ClusterRun::reached(Process& process, Address place) {
  files_.reached(process, place);
  wakeups_.reached(process, place);
  races_.reached(process, place);
}

void ClusterRun::printed(Process& process, std::string_view text) {
  is_server(process) ? ServerRun::printed(process, text) : scripts_.printed(process, text);
}

void ClusterRun::stepped(Process& process) {
  if (process.at == Process::At::breakpoint) count(Count::stopped_at_breakpoint);
  wakeups_.stepped(process);
  races_.stepped(process);
  faults_.stepped(process);
}

// A standby that is ahead of the promoted one needs pg_rewind, and after a restart says so by
// failing.
bool ClusterRun::fails_as_diverged(const Process& process, const Node& node) const {
  return role_of(process) == "startup" && !node.is_retired && &node != primary &&
         node.troubles.interruptions > 0 &&
         (has_logged(process, "FATAL:  requested timeline") ||
          has_logged(process, "PANIC:  unexpected timeline")) &&
         has_wal_past_switch(node, *primary, setup.geometry);
}

void ClusterRun::ended(Process& process) {
  if (is_server(process)) {
    Node& node = *node_of(process);
    &process == node.postmaster ? judge_stop(node) : note_delivery(process);
    if (fails_as_diverged(process, node)) {
      count(Count::standby_diverged);
      node.is_retired = true;
      reconsider_conditions();
    }
  }
  ServerRun::ended(process);
  races_.ended(process);
  faults_.ended(process);
  scripts_.ended(process);
}

void ClusterRun::lost(const sim::native::Disk::Losses& losses) {
  races_.lost(losses);
  received_.lost(losses);
}

// A standby that is not promoted may have WAL that the new primary never gets.
void ClusterRun::failed_over() {
  promises_.primary_is_replaced();
  for (Consumer& each : consumers_) {
    if (&each.node != primary) each.give_up();
  }
}

}  // namespace walsim::real
