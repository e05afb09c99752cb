// Before 766571be16, a ring slot was wiped while xlblocks still named its old page.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch invalidate_xlblocks_patch{flag_patch(
    {"invalidate_xlblocks", "on", "Fix: clear a slot's xlblocks entry before reusing its page"},
    [](sim::System& system) { system.leave_out(AdvanceXLInsertBuffer, "invalidate xlblocks"); })};

}  // namespace walsim::model
