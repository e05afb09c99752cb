// A reader that does not check xl_prev, against which a91fa39028 guards.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch check_prev_link_patch{flag_patch(
    {"check_prev_link", "on", "Fix: a record's xl_prev must name the record before it"},
    [](sim::System& system) { system.leave_out(ValidXLogRecordHeader, "check the prev-link"); })};

}  // namespace walsim::model
