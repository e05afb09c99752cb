// The study "direct-io", after the table in the thread "Use WALReadFromBuffers in more places".
#include <array>

#include "model/studies/cluster.hpp"

namespace walsim::model {
namespace {

// pgbench inserts a second, as Bharath Rupireddy posted them.
struct PublishedRow {
  std::int64_t clients;
  double head;
  double direct;
  double direct_with_ring_reads;
  double ring_reads;
};

constexpr std::array<PublishedRow, 14> kPublishedThroughput{{
    {1, 1404, 1070, 1424, 1375},
    {2, 1487, 796, 1454, 1517},
    {4, 3064, 1743, 3011, 3019},
    {8, 6114, 3556, 6026, 5954},
    {16, 11560, 7051, 12216, 12132},
    {32, 23181, 13079, 23449, 23561},
    {64, 43607, 26983, 43997, 45636},
    {128, 80723, 45169, 81515, 81911},
    {256, 110925, 90185, 107332, 114046},
    {512, 119354, 109817, 110287, 117506},
    {768, 112435, 105795, 106853, 111605},
    {1024, 107554, 105541, 105942, 109370},
    {2048, 88552, 79024, 80699, 90555},
    {4096, 61323, 54814, 58704, 61743},
}};

void as_head(sim::Settings& settings) {
  settings.set("debug_io_direct", "off");
  settings.set("physical_ring_reads", "off");
}

Reference published_throughput(const sim::Settings& settings) {
  const bool direct = settings.flag("debug_io_direct");
  const bool ring = settings.flag("physical_ring_reads");
  for (const PublishedRow& row : kPublishedThroughput) {
    if (row.clients != settings.number("clients")) continue;
    const double with_ring = direct ? row.direct_with_ring_reads : row.ring_reads;
    const double without_ring = direct ? row.direct : row.head;
    const double tps = ring ? with_ring : without_ring;
    return {ring ? Basis::predicted : Basis::fitted, tps, 100 * tps / row.head - 100};
  }
  return {};
}

const sim::Register<Study> direct_io_study{{
    .name = "direct-io",
    .summary = "What does direct I/O cost a synchronous standby's primary, and do ring reads win "
               "it back?",
    .setting_groups = replication_groups(),
    .defaults = cluster_defaults({{"walsenders", "0"}}),
    .run = measure_replication,
    .headline = "tps",
    .to_baseline = as_head,
    .reference = published_throughput,
    .published_for_any = {"clients", "debug_io_direct", "physical_ring_reads"},
    .table = {{"Small inserts, with one synchronous standby",
               {"debug_io_direct=off,on", "physical_ring_reads=off,on",
                "clients=1,2,4,8,16,32,64,128,256,512,768,1024,2048,4096"},
               {"commit_p99_us", "tps"},
               {"tps", std::string(kChange)}}},
    .remarks = "Changes are in tps, against buffered I/O without ring reads. The thread does not "
               "describe its set-up: one synchronous standby on the same machine is assumed.",
}};

}  // namespace
}  // namespace walsim::model
