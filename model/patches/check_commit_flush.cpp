// Before 67f99d216a, a deletion that had waited hinted a commit whether or not that was flushed.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_check_commit_flush(Server& server, const sim::Settings& settings) {
  if (settings.flag("check_commit_flush")) return;
  server.system.replace_in(UpdateXmaxHintBits, SetHintBitsExt,
                           [](BufferUser& me, const TupleRef& tuple, std::uint16_t infomask,
                              Lsn /*commitLSN*/, SetHintBitsState state) {
                             return SetHintBitsExt.original(me, tuple, infomask, {}, state);
                           });
}

const RegisterPatch check_commit_flush_patch{
    {{{"check_commit_flush", "on", sim::flag(),
       "Fix: after waiting for a transaction, hint its commit only if that is flushed"}},
     apply_check_commit_flush,
     "shared-buffers"}};

}  // namespace
}  // namespace walsim::model
