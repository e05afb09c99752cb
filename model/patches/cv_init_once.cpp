// Each new process initialises the walsenders' condition variables again, as the first patch did.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_cv_init_once(Server& server, const sim::Settings& settings) {
  if (settings.flag("cv_init_once")) return;
  if (settings.text("wakeup") != "cv" && settings.text("wakeup") != "cv-recheck") return;
  server.system.rewrite(WalSndShmemInit, [](Backend& me) {
    ConditionVariableInit(me, me.server.WalSndCtl.wal_flush_cv);
    ConditionVariableInit(me, me.server.WalSndCtl.wal_replay_cv);
  });
}

const RegisterPatch cv_init_once_patch{
    {{{"cv_init_once", "on", sim::flag(),
       "Fix: a new backend leaves the walsenders' condition variables alone; cv-v1 lacks it"}},
     apply_cv_init_once}};

}  // namespace
}  // namespace walsim::model
