// Before eb4e7224a1 and a8ee70bd5e, page callbacks went by the replay timeline until recovery was
// over.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch read_insertion_timeline_patch{flag_patch(
    {"read_insertion_timeline", "on",
     "Fix: during promotion, page callbacks go by the insertion timeline once it is set",
     "standby"},
    [](sim::System& system) {
      system.rewrite(GetWALInsertionTimeLineIfSet, [](Backend& /*me*/) { return TimeLine{}; });
    })};

}  // namespace walsim::model
