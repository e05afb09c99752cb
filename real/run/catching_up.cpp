// How a keeper examines a standby: standby-catches-up.
#include <fmt/core.h>

#include <algorithm>

#include "real/judges/slots.hpp"
#include "real/judges/timelines.hpp"
#include "real/run/keeper.hpp"

namespace walsim::real {
namespace {

using namespace std::chrono_literals;

bool is_on_timeline_of(const Node& standby, const Node& primary) {
  return newest_timeline(standby) == newest_timeline(primary);
}

}  // namespace

void Keeper::examine_standby(Session& session) {
  const Duration since = run_.now();
  for (Duration pause = 1ms;; pause *= 2) {
    const model::Lsn replayed = session.lsn_from("SELECT pg_last_wal_replay_lsn()");
    const bool is_stuck = run_.now() - since >= kPatience;
    if (const std::optional<Count> reason = why_it_cannot_follow(replayed, is_stuck)) {
      run_.count(*reason);
      node_.is_retired = true;
      return;
    }
    if (replayed >= *examination_.flushed && is_on_timeline_of(node_, *run_.primary)) break;
    if (is_stuck) {
      if (abandoned_record(node_, *run_.primary, run_.setup.geometry) == replayed)
        run_.suspect(Count::abandoned_record_awaited, {"standby-catches-up"});
      return run_.violate_and_end(
          "standby-catches-up", run_.id_of(*node_.postmaster),
          fmt::format("{} has replayed up to {}, and {} has flushed up to {}. That has not changed "
                      "in {} with no fault",
                      node_.name, to_string(replayed), run_.primary->name,
                      to_string(*examination_.flushed), seconds_text(kPatience)));
    }
    run_.wait(
        {.operation = "ask again", .deadline = std::min(run_.now() + pause, since + kPatience)});
  }
  run_.count(Count::standby_caught_up);
  check_slots(run_, session);
  if (examination_.compares_rows) compare_rows(session);
}

// PostgreSQL promises nothing to such a standby.
std::optional<Count> Keeper::why_it_cannot_follow(model::Lsn replayed, bool is_stuck) const {
  const model::Geometry& geometry = run_.setup.geometry;
  if (!is_on_timeline_of(node_, *run_.primary) &&
      replayed > end_in_history(*run_.primary, newest_timeline(node_))) {
    return Count::standby_diverged;
  }
  // After a restart it streams the new timeline all the same.
  if (is_stuck && has_replayed_past_switch(node_, replayed, *run_.primary, geometry))
    return Count::standby_diverged;
  if (node_.upstream->is_retired) return Count::standby_left_behind;
  const bool is_protected = (run_.setup.standby_slots && node_.upstream == first_upstream_ &&
                             !run_.setup.server_settings.contains("max_slot_wal_keep_size")) ||
                            (run_.setup.archive == Archive::restore && run_.primary->number == 0);
  const auto is_old_enough = [&](const model::WalFileName& file) {
    return geometry.XLogFromFileName(file) <= geometry.XLByteToSeg(replayed);
  };
  if (is_protected || std::ranges::any_of(node_.upstream->segments(), is_old_enough))
    return std::nullopt;
  return Count::standby_left_behind;
}

void Keeper::compare_rows(Session& session) {
  const Rows own = rows_of(session);
  if (own == examination_.rows) return;
  run_.violate_and_end(
      "standby-is-prefix-of-primary", run_.id_of(session.backend()),
      fmt::format("{} has replayed all the WAL, and its {} rows are not the {} that {} has",
                  node_.name, own.size(), examination_.rows.size(), run_.primary->name));
}

}  // namespace walsim::real
