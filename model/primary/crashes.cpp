// Crashes of a primary, and the segment files that it starts with.
#include <fmt/core.h>

#include "model/primary/crashes.hpp"
#include "model/primary/primary.hpp"
#include "model/recovery/postmaster.hpp"
#include "model/recovery/startup.hpp"
#include "model/systems/workload.hpp"
#include "sim/base/text.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kSmallestSector = 512;

sim::SettingValue parse_sector_size(std::string_view text) {
  sim::SettingValue value = sim::size_in(1, kSmallestSector, XLOG_BLCKSZ).parse(text);
  if (XLOG_BLCKSZ % static_cast<Size>(std::get<std::int64_t>(value)) != 0) {
    throw sim::InputError("a sector's size must be a power of two");
  }
  return value;
}

sim::SettingValue parse_later_workload(std::string_view text) {
  if (sim::lowercase(sim::trim(text)) == "same") return std::string("same");
  return workload_text(parse_workload(text));
}

const sim::Register<sim::SettingGroup> settings_of_crashes{
    {"primary",
     {
         {"crashes", "0", sim::number(0, 100),
          "The most crashes of the primary; each falls between any two steps"},
         {"crash_kind", "power", sim::one_of({"power", "process"}),
          "A power loss may drop whatever is not synced; a process crash keeps the page cache"},
         {"sector_size",
          "4kB",
          {[] { return "a power of two from 512B to 8kB"; }, parse_sector_size},
          "What the disk writes whole or not at all"},
         {"failed_fsyncs", "off", sim::flag(),
          "Fault: an fsync of WAL may fail, which is a PANIC and counts as a crash"},
         {"after_recovery", "resume", sim::one_of({"resume", "stop"}),
          "Whether the primary's processes run again after a crash"},
         {"workload_after_crash",
          "same",
          {[] { return "as workload, or same"; }, parse_later_workload},
          "What the inserters do after each recovery"},
         {"spare_segments", "0", sim::number(0, 1000),
          "Empty segment files that are there, and durable, from the start"},
     }}};

void add_spare_segments(Server& server, Size count) {
  const Geometry& geometry = server.config.geometry;
  server.pg_wal.expect_more_files(count);
  for (Size i = 1; i <= count; ++i) {
    server.pg_wal.add(geometry.XLogFileName(server.XLogCtl.InsertTimeLineID,
                                            geometry.XLByteToSeg(server.start_lsn) + i));
  }
  if (count == 0) return;
  server.system.add_bound(fmt::format(
      "the first {} segment files are durable from the start (spare_segments)", count + 1));
}

void add_crashes(Server& server, const sim::Settings& settings) {
  add_spare_segments(server, settings.count("spare_segments"));
  CrashPlan plan = crash_plan(settings, settings.count("crashes"));
  plan.resume = settings.text("after_recovery") == "resume";
  plan.startup = [](Backend& me) { StartupXLOG(me); };
  const bool standby_crashes =
      settings.has("standby_crashes") && settings.count("standby_crashes") > 0;
  if (plan.crashes > 0) {
    allow_crashes(server, plan);
  } else if (plan.failed_fsyncs && !standby_crashes) {
    throw sim::InputError("a failed fsync crashes the server, so failed_fsyncs needs crashes > 0");
  }
}

const sim::Register<PrimaryExtension> crash_extension{{"crashes", add_crashes}};

}  // namespace

CrashPlan crash_plan(const sim::Settings& settings, Size crashes) {
  return {.crashes = crashes,
          .kind = settings.text("crash_kind") == "power" ? CrashKind::power : CrashKind::process,
          .sector_size = settings.count("sector_size"),
          .failed_fsyncs = settings.flag("failed_fsyncs")};
}

}  // namespace walsim::model
