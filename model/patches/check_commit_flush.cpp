// Before 67f99d216a, a deletion that had waited hinted a commit whether or not that was flushed.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch check_commit_flush_patch{
    flag_patch({"check_commit_flush", "on",
                "Fix: after waiting for a transaction, hint its commit only if that is flushed",
                "shared-buffers"},
               [](sim::System& system) {
                 system.replace_in(UpdateXmaxHintBits, SetHintBitsExt,
                                   [](BufferUser& me, const TupleRef& tuple, std::uint16_t infomask,
                                      Lsn /*commitLSN*/, SetHintBitsState state) {
                                     return SetHintBitsExt.original(me, tuple, infomask, {}, state);
                                   });
               })};

}  // namespace walsim::model
