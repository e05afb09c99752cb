// Before ff9f111bce, recovery wrote on top of the first part of a broken record.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_overwrite_contrecord(Server& server, const sim::Settings& settings) {
  if (settings.flag("overwrite_contrecord")) return;
  server.system.replace(FinishWalRecovery, [](Startup& startup) {
    EndOfWalRecoveryInfo result = FinishWalRecovery.original(startup);
    result.missingContrecPtr = {};
    return result;
  });
}

const RegisterPatch overwrite_contrecord_patch{
    {{{"overwrite_contrecord", "on", sim::flag(),
       "Fix: after a crash, keep the first part of a broken record and write on behind it"}},
     apply_overwrite_contrecord}};

}  // namespace
}  // namespace walsim::model
