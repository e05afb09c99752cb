// Before 0668719801, a bad first page of a segment sent a standby back to the start of its record.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_retry_bad_page_header(Server& server, const sim::Settings& settings) {
  if (settings.flag("retry_bad_page_header")) return;
  server.system.leave_out(XLogPageRead, "retry a segment's bad first page");
}

const RegisterPatch retry_bad_page_header_patch{
    {{{"retry_bad_page_header", "on", sim::flag(),
       "Fix: a standby retries a segment's bad first page, without going back a segment"}},
     apply_retry_bad_page_header,
     "standby"}};

}  // namespace
}  // namespace walsim::model
