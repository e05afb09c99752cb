// Earlier ways for an inserter to announce its progress, and for a writer to wait for it.
#include "model/primary/primary.hpp"
#include "model/xlog/insert_locks.hpp"
#include "model/xlog/ring.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> inserting_at_settings{
    {"primary",
     {
         {"inserting_at", "position", sim::one_of({"position", "page-start", "past-header"}),
          "Fix: what an inserter announces when its page is not in the ring", sim::Role::patch},
         {"insert_result_shortcut", "on", sim::flag(),
          "WaitXLogInsertionsToFinish asks logInsertResult first, as in 17 and later"},
     }}};

void apply_inserting_at(Server& server, const sim::Settings& chosen) {
  sim::System& system = server.system;
  if (chosen.text("inserting_at") == "page-start") {
    system.replace(position_to_announce, [](const Backend&, Lsn ptr) { return ptr.page_start(); });
  } else if (chosen.text("inserting_at") == "past-header") {
    system.replace(position_to_announce, [](const Backend&, Lsn ptr) { return ptr; });
  }
  if (!chosen.flag("insert_result_shortcut")) {
    system.replace(WaitXLogInsertionsToFinish, wait_on_insertion_locks);
  }
}

const sim::Register<PrimaryExtension> inserting_at_extension{{"inserting-at", apply_inserting_at}};

}  // namespace
}  // namespace walsim::model
