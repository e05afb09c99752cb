// What a ClusterRun checks of stops: shutdown-terminates and shutdown-delivers.
#include <fmt/core.h>

#include <cstring>

#include "real/run/cluster_run.hpp"

namespace walsim::real {
namespace {

bool is_stopping_cleanly(const Node& node) {
  return node.state == Node::State::stopping && node.stop_mode != StopMode::immediate &&
         !node.is_injured && !node.is_standby;
}

// Nothing unless pg_control says that the server is shut down.
std::optional<Lsn> shutdown_checkpoint(const Node& node) {
  constexpr std::size_t kStateAt = 16;
  constexpr std::size_t kCheckpointAt = 32;
  constexpr char kShutDown = 1;
  const std::string control = *node.read("global/pg_control");
  Lsn lsn;
  std::memcpy(&lsn.value, &control.at(kCheckpointAt), sizeof(lsn.value));
  return control[kStateAt] == kShutDown ? std::optional(lsn) : std::nullopt;
}

}  // namespace

// One that is still starting is a backend to the postmaster, and is ended with those.
void ClusterRun::note_streams(const Process& postmaster) {
  for (const Process* each : kernel().living()) {
    if (each->parent == &postmaster && is_inside(*each, "exec_replication_command"))
      streaming_at_stop_.insert(each);
  }
}

void ClusterRun::note_delivery(const Process& walsender) {
  if (!streaming_at_stop_.contains(&walsender)) return;
  if (!is_stopping_cleanly(*node_of(walsender)) || has_logged(walsender, "replication timeout"))
    return;
  for (const Consumer& each : consumers_) {
    if (each.streaming_walsender() != &walsender) continue;
    deliveries_.push_back({each.name + "'s client", each.position(), each.is_physical(),
                           !each.is_physical() && !each.has_all_up_to(files_.written.end())});
  }
  // Without a slot, the shutdown checkpoint itself may remove what a standby has yet to get.
  if (!setup.standby_slots && has_logged(walsender, "has already been removed") &&
      role_of(walsender) == kStandbysSenderRole) {
    return count(Count::standby_left_behind);
  }
  for (const Link& link : links_) {
    const auto [walreceiver, end] = received_.stream_of(link.standby);
    if (link.walsender() == &walsender && walreceiver != nullptr && !walreceiver->has_ended() &&
        !has_logged(*walreceiver, "FATAL:")) {
      deliveries_.push_back({link.standby.name, end, true, false});
    }
  }
}

// As its postmaster exits.
void ClusterRun::judge_stop(Node& node) {
  const std::vector<Delivery> deliveries =
      node.is_standby ? std::vector<Delivery>() : std::exchange(deliveries_, {});
  if (node.state != Node::State::stopping || !WIFEXITED(node.postmaster->status)) return;
  count(Count::stopped);
  const std::optional<Lsn> checkpoint = shutdown_checkpoint(node);
  if (!is_stopping_cleanly(node) || !checkpoint) return;
  promises_.stopped_cleanly(node);
  for (const auto& [client, position, is_physical, lacks_something] : deliveries) {
    count(Count::stop_delivered);
    if (is_physical ? position > *checkpoint : !lacks_something) continue;
    violate("shutdown-delivers", id_of(*node.postmaster),
            fmt::format("{} has stopped cleanly with a checkpoint at {}, and the walsender for {} "
                        "has ended when that had only the WAL up to {}",
                        node.name, to_string(*checkpoint), client, to_string(position)));
  }
}

// False if no node is stopping.
bool ClusterRun::judge_endless_stop() {
  const auto node = std::ranges::find(nodes, Node::State::stopping, &Node::state);
  if (node == nodes.end()) return false;
  std::vector<std::string> waits;
  Process* last = node->postmaster;
  for (Process* each : kernel().living()) {
    if (each->parent != node->postmaster) continue;
    waits.push_back(fmt::format("{} is in {}", each->name, whereabouts(*each)));
    last = each;
  }
  violate_and_end(
      "shutdown-terminates", id_of(*last),
      fmt::format("the {} stop of {} has not ended after {}: {}",
                  kStopModeNames.at(static_cast<std::size_t>(node->stop_mode)), node->name,
                  seconds_text(kPatience),
                  waits.empty() ? "only its postmaster is left" : sim::join(waits, "; ")));
  return true;
}

}  // namespace walsim::real
