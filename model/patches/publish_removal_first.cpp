// A wrong way to guard against recycling: lastRemovedSegNo rises only once the file is gone.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

SegNo remove_then_publish(Backend& me, WalFileName segname, SegNo recycleSegNo, SegNo endlogSegNo,
                          TimeLine tli) {
  const SegNo next = RemoveXlogFile.original(me, segname, recycleSegNo, endlogSegNo, tli);
  UpdateLastRemovedPtr(me, me.geometry.XLogFromFileName(segname));
  return next;
}

void apply_publish_removal_first(Server& server, const sim::Settings& settings) {
  if (settings.flag("publish_removal_first")) return;
  server.system.leave_out(RemoveOldXlogFiles, UpdateLastRemovedPtr);
  server.system.replace_in(RemoveOldXlogFiles, RemoveXlogFile, remove_then_publish);
}

const RegisterPatch publish_removal_first_patch{
    {{{"publish_removal_first", "on", sim::flag(),
       "Fix: raise lastRemovedSegNo before touching the file"}},
     apply_publish_removal_first}};

}  // namespace
}  // namespace walsim::model
