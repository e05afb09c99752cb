// Before 0668719801, a bad first page of a segment sent a standby back to the start of its record.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch retry_bad_page_header_patch{flag_patch(
    {"retry_bad_page_header", "on",
     "Fix: a standby retries a segment's bad first page, without going back a segment", "standby"},
    [](sim::System& system) {
      system.leave_out(XLogPageRead, "retry a segment's bad first page");
    })};

}  // namespace walsim::model
