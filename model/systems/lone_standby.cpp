// The model "standby": one standby and those who read its WAL, fed by a scripted primary.
#include "model/systems/scripted_primary.hpp"
#include "model/systems/sessions.hpp"
#include "model/systems/standby.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> lone_standby_settings{
    {"scripted primary",
     {
         {"workload", "commit:100", workload_type(),
          "What the scripted primary sends on the first timeline; a commit ends a message"},
         {"upstream_promotion", "off", sim::flag(),
          "The scripted primary then switches timelines, and the standby follows"},
         {"workload_after_promotion", "", workload_type(),
          "What is written on the new timeline, by whichever server was promoted"},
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
  return lists.empty() ? Operations{} : std::move(lists.front());
}

void check_promotion_of_script(const sim::Settings& settings) {
  const bool promoted = settings.text("promote") != "never";
  if (promoted && settings.flag("upstream_promotion")) {
    throw sim::InputError(
        "promote and upstream_promotion cannot be combined: the model has two "
        "timelines");
  }
  if (!promoted && settings.text("readers_start") != "at-once") {
    throw sim::InputError("readers_start=" + settings.text("readers_start") + " needs promote");
  }
}

// Either timeline may have a file for any segment.
Size files_for_script(const Config& config, const Operations& before, const Operations& after) {
  Size bytes = 0;
  for (const Operations* list : {&before, &after}) {
    for (const Operation& operation : *list) {
      const bool fills = operation.action == Action::switch_segment;
      bytes += fills ? config.geometry.wal_segment_size : MAXALIGN(operation.bytes);
    }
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
                 once(may_start, [](Backend& me) { LocalReaderMain(me); }), BackendType::reader);
  }
}

void build_lone_standby(sim::System& system, const sim::Settings& settings) {
  check_promotion_of_script(settings);
  const Operations before = operations_of(settings, "workload");
  const auto& after = system.make<Operations>(operations_of(settings, "workload_after_promotion"));
  Server& server =
      build_standby(system, settings, files_for_script(Config(settings), before, after));
  Standby& standby = *server.standby;

  auto& primary = system.make<ScriptedPrimary>(server);
  primary.append(before);
  if (settings.flag("upstream_promotion")) {
    primary.switch_timeline();
    primary.append(after);
  }
  server.standby_role->script = primary.records();
  standby.wrconn.ignores_replies = true;
  system.spawn("primary", [&] { primary.serve(standby.wrconn); });
  system.add_bound("the primary is a script, and takes no replies");

  spawn_promoter(server, settings, primary.end());
  apply_patches(server, settings);
  if (server.standby_role->may_be_promoted && !after.empty()) {
    server.spawn("inserter", once([&] { return standby.XLogRecoveryCtl.recovery_done.get(); },
                                  [&](Backend& me) { PostgresMain(me, after); }));
  }
  spawn_standby_readers(server, settings);
  add_reader_bounds(server);
  if (settings.flag("upstream_promotion")) {
    system.add_bound(
        "the standby learns of a new timeline only once it has all WAL of the old one");
  }
}

const sim::Register<sim::Model> standby_model{
    {"standby",
     "One standby with cascading walsenders and readers, fed by a scripted primary",
     {"server", "standby", "scripted primary"},
     build_lone_standby}};

}  // namespace
}  // namespace walsim::model
