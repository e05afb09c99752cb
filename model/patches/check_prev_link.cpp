// A reader that does not check xl_prev, against which a91fa39028 guards.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_check_prev_link(Server& server, const sim::Settings& settings) {
  if (settings.flag("check_prev_link")) return;
  server.system.leave_out(ValidXLogRecordHeader, "check the prev-link");
}

const RegisterPatch check_prev_link_patch{
    {{{"check_prev_link", "on", sim::flag(),
       "Fix: a record's xl_prev must name the record before it"}},
     apply_check_prev_link}};

}  // namespace
}  // namespace walsim::model
