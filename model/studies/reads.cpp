// The study "reads", after the thread "Use WALReadFromBuffers in more places".
#include "model/studies/cluster.hpp"

namespace walsim::model {
namespace {

constexpr double kPublishedCaughtUp = 100.0 * 124 / 49'751 - 100;
constexpr double kPublishedLagging = 100.0 * 71'118 / 127'119 - 100;

void read_only_files(sim::Settings& settings) {
  settings.set("read_path", "head");
  if (settings.text("sender") != "logical") settings.set("physical_ring_reads", "off");
}

Reference published_reads(const sim::Settings& settings) {
  if (settings.text("read_path") != "v7") return {Basis::counted};
  return {.basis = Basis::counted, .change = kPublishedCaughtUp};
}

const sim::Register<Study> reads_study{{
    .name = "reads",
    .summary = "How many of a walsender's file reads does the ring save?",
    .setting_groups = primary_groups(),
    .defaults = cluster_defaults(
        {{"transactions", "20000"}, {"transaction_size", "4kB"}, {"record_sizes", "exponential"}}),
    .run = measure_primary,
    .headline = "file_reads",
    .to_baseline = read_only_files,
    .reference = published_reads,
    .published_for_any = {"read_path", "debug_io_direct"},
    .table =
        {
            {"A logical walsender that keeps up",
             {"synchronous_commit=on,off", "read_path=head,v6,v6-always,v7"},
             {"file_reads", "file_bytes", "buffer_hits", "opens", "closes"},
             {"file_reads"}},
            {"A physical walsender that keeps up",
             {"sender=physical", "synchronous_commit=on,off", "physical_ring_reads=off,on"},
             {"file_reads", "file_bytes", "file_bytes_percent", "flush_to_send_p50_us"}},
            {"A logical walsender that lags",
             {"read_path=head,v7", "lag=0,256kB,512kB,1MB,2MB,3MB,4MB"},
             {"file_reads", "file_bytes", "buffer_hits"},
             {std::string(kChange)},
             kPublishedLagging},
            {"The size of the ring, 1 MB behind",
             {"lag=1MB", "read_path=head,v7", "wal_buffers=512kB,2MB,4MB,16MB"},
             {"file_reads", "file_bytes", "buffer_hits"}},
        },
    .remarks = "Changes are in file reads, against a walsender that reads only files. The thread "
               "also reports -44% for a subscriber that lags, but not by how much.",
}};

}  // namespace
}  // namespace walsim::model
