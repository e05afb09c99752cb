// What things cost. Each cost is a setting, whose value comes from a profile.
#pragma once

#include "sim/config/settings.hpp"
#include "sim/schedule/clock/clock.hpp"
#include "sim/schedule/clock/disk.hpp"

namespace walsim::model {

struct Costs {
  // Reads the setting group "costs". model/profiles/default.toml says what each means.
  explicit Costs(const sim::Settings& settings);

  std::size_t cores;
  std::int64_t jitter_percent;
  sim::SchedulerCosts scheduler;
  sim::DiskCosts disk;

  sim::Duration memory_access;
  sim::Duration atomic_operation;
  sim::Duration page_copy;
  sim::Duration system_call;
  sim::Duration socket_send;

  sim::Duration client_round_trip;
  sim::Duration transaction;
  sim::Duration snapshot_per_client;
  sim::Duration insert_record;
  sim::Duration decode_record;
  sim::Duration decode_per_page;
  sim::Duration replay_record;
  sim::Duration visibility_check;
  sim::Duration index_fetch;
};

}  // namespace walsim::model
