// Up to 16, there was no logInsertResult to ask.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch insert_result_shortcut_patch{
    flag_patch({"insert_result_shortcut", "on",
                "WaitXLogInsertionsToFinish asks logInsertResult first, as in 17 and later",
                "primary", Counts::if_its_code_is_run},
               [](sim::System& system) {
                 system.leave_out(WaitXLogInsertionsToFinish, "ask logInsertResult");
               })};

}  // namespace walsim::model
