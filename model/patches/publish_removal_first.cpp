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

const RegisterPatch publish_removal_first_patch{flag_patch(
    {"publish_removal_first", "on", "Fix: raise lastRemovedSegNo before touching the file"},
    [](sim::System& system) {
      system.leave_out(RemoveOldXlogFiles, UpdateLastRemovedPtr);
      system.replace_in(RemoveOldXlogFiles, RemoveXlogFile, remove_then_publish);
    })};

}  // namespace
}  // namespace walsim::model
