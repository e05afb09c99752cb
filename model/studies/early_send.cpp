// The study "early-send", after a prototype in the thread "Use WALReadFromBuffers in more places".
#include "model/studies/cluster.hpp"
#include "model/wal/lsn.hpp"

namespace walsim::model {
namespace {

// The thread gives no sizes, so a page is taken to part low volume from high.
Reference published_gain(const sim::Settings& settings) {
  // Such a disk was tried after the prediction had missed, for what would explain the figures.
  const Basis basis = settings.count("disk_queue_depth") == 1 ? Basis::fitted : Basis::predicted;
  if (!settings.text("send_limit").starts_with("inserted")) return {basis};
  if (settings.count("transaction_size") >= XLOG_BLCKSZ) {
    return {.basis = basis, .change = 0, .words = "parity"};
  }
  return {.basis = basis, .change = 6.5, .words = "6 to 7%"};
}

Section early_send_section(std::string title, std::vector<std::string> sweep) {
  sweep.insert(sweep.end(), {"transaction_size=200,128kB", "send_limit=flushed,inserted-guarded",
                             "clients=1,4,16,64"});
  return {std::move(title),
          std::move(sweep),
          {"commit_p50_us", "commit_p99_us", "tps"},
          {std::string(kChange)}};
}

const sim::Register<Study> early_send_study{{
    .name = "early-send",
    .summary = "What does synchronous replication gain if WAL is sent before the local flush?",
    .setting_groups = replication_groups(),
    .defaults = cluster_defaults({{"walsenders", "0"}}),
    .run = measure_replication,
    .headline = "tps",
    .to_baseline =
        [](sim::Settings& settings) {
          settings.set("send_limit", "flushed");
          settings.set("omit_safeguard", "none");
        },
    .reference = published_gain,
    .published_for_any = {"send_limit", "transaction_size", "clients", "standby_host"},
    .table = {early_send_section("Both servers on one disk, which can flush for both at once", {}),
              early_send_section("A disk that serves one request at a time, chosen to fit",
                                 {"disk_queue_depth=1"})},
    .remarks = "Changes are in tps, against send_limit=flushed. The thread reports a prototype's "
               "gain at low and at high WAL volume, without sizes, clients or hardware.",
}};

}  // namespace
}  // namespace walsim::model
