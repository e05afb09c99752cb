// postmaster/walwriter.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// With LOOPS_UNTIL_HIBERNATE at 0 it never hibernates.
SIM_FUNCTION(void, WalWriterMain, Backend& me) {
  constexpr int HIBERNATE_FACTOR = 25;
  const Size LOOPS_UNTIL_HIBERNATE = me.config.LOOPS_UNTIL_HIBERNATE;
  const bool may_hibernate = LOOPS_UNTIL_HIBERNATE > 0;
  WalWriter writer{me};
  Size left_till_hibernate = LOOPS_UNTIL_HIBERNATE;
  bool hibernating = false;

  for (;;) {
    sim::at("round", left_till_hibernate, hibernating);

    // The flag goes up a round early, so that no commit falls between looking and sleeping.
    SIM_STEP("announce hibernation") {
      if (hibernating != (may_hibernate && left_till_hibernate <= 1)) {
        hibernating = !hibernating;
        SetWalWriterSleeping(me, hibernating);
      }
    }

    ResetLatch(me.proc.procLatch);

    if (XLogBackgroundFlush(writer)) {
      left_till_hibernate = LOOPS_UNTIL_HIBERNATE;
    } else if (left_till_hibernate > 0) {
      --left_till_hibernate;
    }

    sim::at("sleep", left_till_hibernate, hibernating);
    forget_write_result(me);
    sim::Timer cur_timeout{"wal_writer_delay", me.config.WalWriterDelay};
    if (may_hibernate && left_till_hibernate == 0) {
      cur_timeout = {"hibernation", me.config.WalWriterDelay * HIBERNATE_FACTOR};
      sim::note("sleep", [] { return "finds no work, and hibernates"; });
    }
    const sim::WhenAtRest still_asleep([&] {
      sim::report(fact::WalWriterAsleep{me, cur_timeout});
    });
    if (WaitEventSetWait({me.proc.procLatch, &cur_timeout}) == WaitEvent::WL_TIMEOUT) {
      writer.lastflush = std::nullopt;
      sim::report(fact::WalWriterTimedOut{me, cur_timeout});
    }
  }
}

// postmaster/checkpointer.c

// Makes `count` checkpoints, each once `distance` bytes have been flushed since the last began.
SIM_FUNCTION(void, CheckpointerMain, Backend& me, Size count, Size distance) {
  Checkpointer checkpointer(me);
  if (me.life > 0) checkpointer.RedoRecPtr = me.server.postmaster->ControlFile.load().redo;
  const sim::Cell<Lsn>& flushed = me.XLogCtl.logFlushResult;
  for (Size done = 0; done < count; ++done) {
    sim::at("idle", done);
    if (distance > 0) {
      const Lsn due = checkpointer.RedoRecPtr.peek() + distance;
      sim::wait({.operation = "wait for WAL",
                 .cell = &flushed,
                 .ready = [&] { return flushed.get() >= due; },
                 .idle = true});
    }
    CreateCheckPoint(checkpointer, false);
  }
}

// postmaster/startup.c

SIM_INLINE_FUNCTION(void, StartupProcessMain, Backend& me) {
  StartupXLOG(me);
  if (me.server.standby != nullptr) return;
  me.server.postmaster->status.update(
      [](ServerStatus& status) { status.pmState = PMState::PM_RUN; });
  sim::note("ready", [] { return "LOG:  database system is ready to accept connections"; });
}

}  // namespace walsim::model
