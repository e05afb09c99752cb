// The model "standby": one standby and those who read its WAL, fed by a scripted primary.
#include "model/systems/primary.hpp"
#include "model/systems/scripted_primary.hpp"
#include "model/systems/sessions.hpp"
#include "model/systems/standby.hpp"
#include "model/systems/waiters.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> lone_standby_settings{
    {"scripted primary",
     {
         {"workload", "commit:100", workload_type(),
          "What the scripted primary sends on the first timeline; a commit ends a message"},
         {"broken_record", "0", sim::size_in(1, 0, kLargestRecord),
          "It then begins a record of this size, and sends only its full pages"},
         {"upstream_promotion", "off", sim::flag(),
          "The scripted primary then switches timelines, and the standby follows"},
         {"workload_after_promotion", "", workload_type(),
          "What is written on a new timeline, by each server that is promoted"},
         {"walsenders", "1", sim::number(0, kMostProcesses), "The standby's walsenders"},
         {"sender", "logical", sim::one_of({"physical", "logical", "mixed"}),
          "Their kind; mixed alternates, starting with logical"},
         {"readers", "0", sim::number(0, kMostProcesses),
          "Backends that follow the WAL through read_local_xlog_page"},
         {"readers_start", "at-once", sim::one_of({"at-once", "in-promotion", "after-promotion"}),
          "When walsenders and readers begin; in-promotion is once the new timeline is set"},
     }}};

Operations operations_of(const sim::Settings& settings, std::string_view name) {
  std::vector<Operations> lists = parse_workload(settings.text(name));
  if (lists.size() > 1) throw sim::InputError(std::string(name) + " takes one list here, no bars");
  return std::move(lists.front());
}

void check_script(const sim::Settings& settings) {
  const bool promoted = settings.text("promote") != "never";
  if (settings.flag("failed_fsyncs") && settings.count("standby_crashes") == 0) {
    throw sim::InputError(
        "a failed fsync crashes the server, so failed_fsyncs needs standby_crashes > 0");
  }
  if (!promoted && settings.text("readers_start") != "at-once") {
    throw sim::InputError("readers_start=" + settings.text("readers_start") + " needs promote");
  }
}

// The records of every timeline, and then the broken one, so that its pages count too.
Operations all_in_turn(const sim::Settings& settings, Operations all, const Operations& after) {
  const Size broken = settings.count("broken_record");
  for (const bool promoted :
       {settings.flag("upstream_promotion"), settings.text("promote") != "never"}) {
    if (!promoted) continue;
    all.push_back({Action::insert, kEndOfRecoveryRecordSize});
    all.insert(all.end(), after.begin(), after.end());
  }
  if (broken > 0) all.push_back({Action::insert, broken});
  return all;
}

// Either timeline may have a file for any segment.
Size files_for_script(const Config& config, const Operations& operations) {
  Size bytes = 0;
  for (const Operation& operation : operations) {
    const bool fills = operation.action == Action::switch_segment;
    bytes += fills ? config.geometry.wal_segment_size : MAXALIGN(operation.bytes);
  }
  return std::min(kMostFilesUpFront, 2 * (2 + bytes / config.geometry.wal_segment_size));
}

void spawn_standby_readers(Server& server, const sim::Settings& settings) {
  const XLogRecoveryCtlData& XLogRecoveryCtl = server.standby->XLogRecoveryCtl;
  const std::string& start = settings.text("readers_start");
  std::function<bool()> may_start;
  if (start == "in-promotion") {
    may_start = [&] { return XLogRecoveryCtl.InsertTimeLineID.get() != TimeLine{}; };
  } else if (start == "after-promotion") {
    may_start = [&] { return XLogRecoveryCtl.recovery_done.get(); };
  }
  if (may_start) server.system.add_bound("no reader begins earlier than readers_start=" + start);

  spawn_cascading_walsenders(server, settings.count("walsenders"), settings.text("sender"),
                             may_start);
  const Size readers = settings.count("readers");
  for (Size i = 0; i < readers; ++i) {
    server.spawn(numbered("reader", i, readers),
                 start_when(may_start, [](Backend& me) { LocalReaderMain(me); }),
                 BackendType::reader);
  }
}

void build_lone_standby(sim::System& system, const sim::Settings& settings) {
  check_script(settings);
  const Operations before = operations_of(settings, "workload");
  const auto& after = system.make<Operations>(operations_of(settings, "workload_after_promotion"));
  const Operations all = all_in_turn(settings, before, after);
  const Size files = files_for_script(Config(settings), all);
  Server& server = build_standby(system, settings, files);
  Standby& standby = *server.standby;

  auto& primary = system.make<ScriptedPrimary>(server);
  primary.append(before);
  if (const Size bytes = settings.count("broken_record"); bytes > 0) primary.break_off(bytes);
  if (settings.flag("upstream_promotion")) {
    primary.switch_timeline();
    primary.append(after);
  }
  primary.feed(server);

  spawn_promoter(server, settings, primary.end());
  if (const Size crashes = settings.count("standby_crashes"); crashes > 0) {
    allow_crashes(server, settings, crashes);
    close_on_crash(server, standby.wrconn);
  }
  apply_patches(server, settings);
  if (server.standby_role->may_be_promoted && !after.empty()) {
    server.spawn("inserter", start_when([&] { return standby.XLogRecoveryCtl.recovery_done.get(); },
                                        [&](Backend& me) { PostgresMain(me, after); }));
  }
  spawn_standby_readers(server, settings);
  if (Server* second = add_second_standby(server, settings, files))
    apply_patches(*second, settings);
  add_waiters(server, settings, all);
  add_reader_bounds(server);
}

const sim::Register<sim::Model> standby_model{
    {"standby",
     "One standby with cascading walsenders and readers, fed by a scripted primary",
     {"server", "standby", "scripted primary"},
     build_lone_standby,
     {},
     kRevision}};

}  // namespace
}  // namespace walsim::model
