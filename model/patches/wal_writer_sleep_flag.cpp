// Before 5461564a9d, the WAL writer hibernated without saying so. Saying so only after its last
// look for work is a wrong fix.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

struct IdleRounds {
  sim::Private<Size> count{"idle rounds"};
};

bool flush_then_announce(WalWriter& writer) {
  const Size limit = writer.me.config.LOOPS_UNTIL_HIBERNATE;
  const bool worked = XLogBackgroundFlush.original(writer);
  sim::Private<Size>& idle = sim::global<IdleRounds>().count;
  const bool was_hibernating = idle == limit;
  idle = worked ? 0 : std::min(limit, idle.peek() + 1);
  if (was_hibernating != (idle == limit)) SetWalWriterSleeping(writer.me, !was_hibernating);
  return worked;
}

void apply_wal_writer_sleep_flag(Server& server, const sim::Settings& settings) {
  const std::string& when = settings.text("wal_writer_sleep_flag");
  if (when == "before-look") return;
  server.system.leave_out(WalWriterMain, "announce hibernation");
  if (when == "never") return;
  server.system.replace(WalWriterMain, [](Backend& me) {
    IdleRounds rounds;
    const sim::Global global(rounds);
    WalWriterMain.original(me);
  });
  server.system.replace(XLogBackgroundFlush, flush_then_announce);
}

const RegisterPatch wal_writer_sleep_flag_patch{
    {{{"wal_writer_sleep_flag", "before-look", sim::one_of({"before-look", "after-look", "never"}),
       "Fix: when the WAL writer announces that it may hibernate"}},
     apply_wal_writer_sleep_flag}};

}  // namespace
}  // namespace walsim::model
