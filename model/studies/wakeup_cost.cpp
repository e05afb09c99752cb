// The study "wakeup-cost", after the thread "walsender performance regression due to logical
// decoding on standby changes".
#include <array>

#include "model/studies/cluster.hpp"

namespace walsim::model {
namespace {

// Extra replication time in percent, as Zhijie Hou posted it.
struct PublishedOverhead {
  std::int64_t max_wal_senders;
  double scan;
  double cv;
};

constexpr std::array<PublishedOverhead, 3> kPublishedOverheads{
    {{100, 5.58, 0.45}, {200, 9.91, 1.64}, {300, 23.65, 1.26}}};

Reference published_overhead(const sim::Settings& settings) {
  const sim::SettingValue& slots = settings.entries().at("max_wal_senders").value;
  for (const PublishedOverhead& row : kPublishedOverheads) {
    if (slots != sim::SettingValue(row.max_wal_senders)) continue;
    if (settings.text("wakeup") == "scan") return {.basis = Basis::fitted, .change = row.scan};
    if (settings.text("wakeup") == "cv") return {.basis = Basis::predicted, .change = row.cv};
  }
  return {};
}

const sim::Register<Study> wakeup_cost_study{{
    .name = "wakeup-cost",
    .summary = "How much does waking walsenders after every record slow a standby's replay?",
    .setting_groups = replication_groups(),
    .defaults = cluster_defaults({{"walsenders", "0"},
                                  {"clients", "1"},
                                  {"transactions", "10"},
                                  {"transaction_size", "64kB"},
                                  {"transaction_records", "1000"},
                                  {"synchronous_commit", "remote_apply"}}),
    .run = measure_replication,
    .headline = "virtual_seconds",
    .to_baseline = [](sim::Settings& settings) { settings.set("wakeup", "scan-on-switch"); },
    .reference = published_overhead,
    .published_for_any = {"wakeup", "max_wal_senders"},
    .table = {{"Bulk inserts, until the standby has replayed them",
               {"wakeup=scan-on-switch,scan,cv", "max_wal_senders=10,100,200,300"},
               {"wakeup_spinlocks_per_record", "virtual_seconds"},
               {std::string(kChange), "wakeup_spinlocks_per_record"}}},
    .remarks = "Changes are in time, against scan-on-switch: the code before the regression.",
}};

}  // namespace
}  // namespace walsim::model
