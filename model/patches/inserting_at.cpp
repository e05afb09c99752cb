// Before 358cde320b, an inserter whose page was missing announced that page's start. Announcing its
// own position, even past a header that is not there yet, is a wrong fix.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_inserting_at(Server& server, const sim::Settings& settings) {
  const std::string& what = settings.text("inserting_at");
  if (what == "past-header") server.system.leave_out(GetXLogBuffer, "step back before the header");
  if (what != "page-start") return;
  server.system.replace(WALInsertLockUpdateInsertingAt, [](Backend& me, Lsn insertingAt) {
    WALInsertLockUpdateInsertingAt.original(me, insertingAt.page_start());
  });
}

const RegisterPatch inserting_at_patch{
    {{{"inserting_at", "position", sim::one_of({"position", "page-start", "past-header"}),
       "Fix: what an inserter announces when its page is not in the ring", sim::Role::patch}},
     apply_inserting_at,
     "primary",
     Counts::if_its_code_is_run}};

}  // namespace
}  // namespace walsim::model
