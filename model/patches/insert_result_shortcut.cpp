// Up to 16, there was no logInsertResult to ask.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_insert_result_shortcut(Server& server, const sim::Settings& settings) {
  if (settings.flag("insert_result_shortcut")) return;
  server.system.leave_out(WaitXLogInsertionsToFinish, "ask logInsertResult");
}

const RegisterPatch insert_result_shortcut_patch{
    {{{"insert_result_shortcut", "on", sim::flag(),
       "WaitXLogInsertionsToFinish asks logInsertResult first, as in 17 and later"}},
     apply_insert_result_shortcut,
     "primary",
     Counts::if_its_code_is_run}};

}  // namespace
}  // namespace walsim::model
