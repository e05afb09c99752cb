// Before ff9f111bce, recovery wrote on top of the first part of a broken record.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch overwrite_contrecord_patch{flag_patch(
    {"overwrite_contrecord", "on",
     "Fix: after a crash, keep the first part of a broken record and write on behind it"},
    [](sim::System& system) {
      system.replace(FinishWalRecovery, [](Startup& startup) {
        EndOfWalRecoveryInfo result = FinishWalRecovery.original(startup);
        result.missingContrecPtr = {};
        return result;
      });
    })};

}  // namespace walsim::model
