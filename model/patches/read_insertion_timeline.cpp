// Before eb4e7224a1 and a8ee70bd5e, page callbacks went by the replay timeline until recovery was
// over.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_read_insertion_timeline(Server& server, const sim::Settings& settings) {
  if (settings.flag("read_insertion_timeline")) return;
  server.system.rewrite(GetWALInsertionTimeLineIfSet, [](Backend& /*me*/) { return TimeLine{}; });
}

const RegisterPatch read_insertion_timeline_patch{
    {{{"read_insertion_timeline", "on", sim::flag(),
       "Fix: during promotion, page callbacks go by the insertion timeline once it is set"}},
     apply_read_insertion_timeline,
     "standby"}};

}  // namespace
}  // namespace walsim::model
