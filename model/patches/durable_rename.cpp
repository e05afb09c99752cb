// Before 1d4a0ab19a, a segment got its name without a sync of pg_wal.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_durable_rename(Server& server, const sim::Settings& settings) {
  if (settings.flag("durable_rename")) return;
  server.system.leave_out(durable_rename, fsync_parent_path);
}

const RegisterPatch durable_rename_patch{
    {{{"durable_rename", "on", sim::flag(), "Fix: sync pg_wal after giving a segment its name"}},
     apply_durable_rename}};

}  // namespace
}  // namespace walsim::model
