// A repair for the position that a switch returns when its record ends on a page's edge.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_switch_returns(Server& server, const sim::Settings& settings) {
  if (settings.text("switch_returns") != "record-end") return;
  server.system.replace(RequestXLogSwitch, [](Backend& me) {
    const Lsn end = RequestXLogSwitch.original(me);
    return end.page_offset() == me.geometry.page_header_size(end) ? end.page_start() : end;
  });
}

const RegisterPatch switch_returns_patch{
    {{{"switch_returns", "past-header", sim::one_of({"past-header", "record-end"}),
       "Repair: where a switch record that fills its page ends; PostgreSQL adds the next page's "
       "header",
       sim::Role::patch}},
     apply_switch_returns,
     "primary",
     Counts::if_its_code_is_run}};

}  // namespace
}  // namespace walsim::model
