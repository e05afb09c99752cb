// access/transam/xlog.c: the insertion locks, through which writers learn what has been copied in.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

SIM_FUNCTION(void, WALInsertLockAcquire, Backend& me) {
  const Size lockno = me.lockToTry.get();
  me.MyLockNo = lockno;
  const bool immed = LWLockAcquireWithVar(me.XLogCtl.WALInsertLocks[lockno]);
  if (!immed) me.lockToTry = (lockno + 1) % me.config.NUM_XLOGINSERT_LOCKS;
}

SIM_FUNCTION(void, WALInsertLockAcquireExclusive, Backend& me) {
  constexpr Lsn PG_UINT64_MAX{UINT64_MAX};
  const Size last = me.config.NUM_XLOGINSERT_LOCKS - 1;
  for (Size i = 0; i <= last; ++i) {
    LWLockAcquireWithVar(me.XLogCtl.WALInsertLocks[i]);
    if (i < last) LWLockUpdateVar(me.XLogCtl.WALInsertLocks[i], PG_UINT64_MAX);
  }
}

SIM_FUNCTION(void, WALInsertLockRelease, Backend& me) {
  if (const std::optional<Size> MyLockNo = me.MyLockNo.get()) {
    LWLockReleaseClearVar(me.XLogCtl.WALInsertLocks[*MyLockNo]);
    me.MyLockNo = std::nullopt;
    return;
  }
  for (Size i = 0; i < me.config.NUM_XLOGINSERT_LOCKS; ++i) {
    LWLockReleaseClearVar(me.XLogCtl.WALInsertLocks[i]);
  }
}

SIM_FUNCTION(void, WALInsertLockUpdateInsertingAt, Backend& me, Lsn insertingAt) {
  const Size lockno = me.MyLockNo.get().value_or(me.config.NUM_XLOGINSERT_LOCKS - 1);
  LWLockUpdateVar(me.XLogCtl.WALInsertLocks[lockno], insertingAt);
  sim::note("progress", [&] { return "announces insertingAt " + to_string(insertingAt); });
}

// Returns a position at or past `upto` before which all insertions are finished.
SIM_FUNCTION(Lsn, WaitXLogInsertionsToFinish, Backend& me, Lsn upto) {
  sim::Cell<Lsn>& logInsertResult = me.XLogCtl.logInsertResult;
  const sim::Cell<InsertPosition>& Insert = me.XLogCtl.Insert;

  SIM_STEP("ask logInsertResult") {
    const Lsn inserted = sim::atomic(
        {.operation = "load with barrier", .cell = &logInsertResult, .work = sim::Work::atomic},
        [&] { return logInsertResult.get(); });
    if (upto <= inserted) return inserted;
  }

  sim::at("wait");
  const Lsn reservedUpto = spinlocked(
      Insert, [&] { return me.geometry.XLogBytePosToEndRecPtr(Insert.get().CurrBytePos); });
  upto = std::min(upto, reservedUpto);

  Lsn finishedUpto = reservedUpto;
  for (Size i = 0; i < me.config.NUM_XLOGINSERT_LOCKS; ++i) {
    sim::at("next lock", i, upto, finishedUpto);
    finishedUpto = LWLockWaitForVar(me.XLogCtl.WALInsertLocks[i], upto, finishedUpto);
  }

  sim::at("publish", finishedUpto);
  finishedUpto =
      logInsertResult.update([&](Lsn& lsn) { return lsn = std::max(lsn, finishedUpto); });
  sim::note("finished",
            [&] { return "finds all insertions finished up to " + to_string(finishedUpto); });
  sim::report(PositionPublished{me});
  return finishedUpto;
}

}  // namespace walsim::model
