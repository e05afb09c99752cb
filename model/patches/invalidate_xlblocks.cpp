// Before 766571be16, a ring slot was wiped while xlblocks still named its old page.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_invalidate_xlblocks(Server& server, const sim::Settings& settings) {
  if (settings.flag("invalidate_xlblocks")) return;
  server.system.leave_out(AdvanceXLInsertBuffer, "invalidate xlblocks");
}

const RegisterPatch invalidate_xlblocks_patch{
    {{{"invalidate_xlblocks", "on", sim::flag(),
       "Fix: clear a slot's xlblocks entry before reusing its page"}},
     apply_invalidate_xlblocks}};

}  // namespace
}  // namespace walsim::model
