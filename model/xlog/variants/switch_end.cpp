// A repair for the position that a switch returns when its record ends on a page's edge.
#include "model/primary/primary.hpp"
#include "model/xlog/insert.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> switch_end_settings{
    {"primary",
     {
         {"switch_returns", "past-header", sim::one_of({"past-header", "record-end"}),
          "Repair: where a switch record that fills its page ends; PostgreSQL adds the next "
          "page's header",
          sim::Role::patch},
     }}};

void apply_switch_end(Server& server, const sim::Settings& chosen) {
  if (chosen.text("switch_returns") != "record-end") return;
  server.system.replace(end_of_switch_record, [](const Backend& me, Lsn StartPos) {
    return me.geometry.XLogBytePosToEndRecPtr(me.geometry.XLogRecPtrToBytePos(StartPos) +
                                              SizeOfXLogRecord);
  });
}

const sim::Register<PrimaryExtension> switch_end_extension{{"switch-end", apply_switch_end}};

}  // namespace
}  // namespace walsim::model
