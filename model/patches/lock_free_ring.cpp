#include "model/patches/lock_free_ring.hpp"

namespace walsim::model {
namespace {

struct LockFreeRing {
  LockFreeRing(Server& server, bool waits)
      : waits_for_old_page(waits),
        InitializedFrom(server.system, server.prefix + "InitializedFrom",
                        server.start_lsn.page_start()),
        InitializeReserved(server.system, server.prefix + "InitializeReserved",
                           server.XLogCtl.InitializedUpTo.get()),
        InitializedUpToCondVar(server.system, server.prefix + "InitializedUpToCondVar") {
    server.on_resume.emplace_back([this, &server](Lsn EndOfLog) {
      InitializedFrom.set(EndOfLog.page_start());
      InitializeReserved.set(server.XLogCtl.InitializedUpTo.get());
    });
  }

  bool waits_for_old_page;  // what the second commit added
  sim::Cell<Lsn> InitializedFrom;
  sim::Cell<Lsn> InitializeReserved;
  ConditionVariable InitializedUpToCondVar;
};

// A step only where recovery or promotion can have moved it.
Lsn first_page_in_ring(const Server& server, const LockFreeRing& ring) {
  const bool can_move = server.postmaster != nullptr || server.standby != nullptr;
  return can_move ? ring.InitializedFrom.load() : server.start_lsn.page_start();
}

// Returns the value found, which is `expected` on success.
Lsn compare_exchange(sim::Cell<Lsn>& cell, Lsn expected, Lsn desired) {
  return cell.update(
      [&](Lsn& value) { return value == expected ? std::exchange(value, desired) : value; });
}

void wait_until_initialized(Backend& me, LockFreeRing& ring, Lsn end) {
  const auto is_behind = [&] {
    return me.XLogCtl.InitializedUpTo.look([&](Lsn upto) { return upto < end; });
  };
  sim::scope([&] {
    if (!is_behind()) return;
    ConditionVariablePrepareToSleep(me, ring.InitializedUpToCondVar);
    while (is_behind()) {
      sim::note("sleep", [&] { return "waits for InitializedUpTo to reach " + to_string(end); });
      ConditionVariableSleep(me, ring.InitializedUpToCondVar);
      sim::at("look again");
    }
    ConditionVariableCancelSleep(me, ring.InitializedUpToCondVar);
  });
}

// Whoever moves InitializedUpTo over its own page carries on over those that others have prepared.
void advance_initialized_up_to(Backend& me, LockFreeRing& ring, Lsn page) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  for (;;) {
    sim::at("advance", page);
    if (compare_exchange(XLogCtl.InitializedUpTo, page, page.page_end()) != page) {
      sim::note("advance", [&] {
        return "leaves moving InitializedUpTo over page " + to_string(page) + " to another process";
      });
      return;
    }
    page = page.page_end();
    sim::note("advance", [&] { return "moves InitializedUpTo to " + to_string(page); });
    pg_read_barrier("AdvanceXLInsertBuffer: before looking at the next slot");
    const auto is_page = [&](Lsn end) { return end == page.page_end(); };
    if (!XLogCtl.xlblocks[XLogCtl.XLogRecPtrToBufIdx(page)].look(is_page)) break;
  }
  sim::note("advance", [&] { return "stops, as page " + to_string(page) + " is not in its slot"; });
  ConditionVariableBroadcast(me, ring.InitializedUpToCondVar);
}

void prepare_claimed_page(Backend& me, LockFreeRing& ring, Lsn page, Lsn OldPageRqstPtr,
                          TimeLine tli) {
  if (ring.waits_for_old_page) wait_until_initialized(me, ring, OldPageRqstPtr);
  if (me.LogwrtResult.Write < OldPageRqstPtr) {
    spinlocked_raise(me.XLogCtl.LogwrtRqst_Write, OldPageRqstPtr);
    RefreshXLogWriteResult(me);
    if (me.LogwrtResult.Write < OldPageRqstPtr) write_out_old_page(me, OldPageRqstPtr, tli);
  }
  initialize_page(me, page, OldPageRqstPtr, tli);
  pg_write_barrier("AdvanceXLInsertBuffer: before advancing InitializedUpTo");
  advance_initialized_up_to(me, ring, page);
}

void advance_without_lock(Backend& me, Lsn upto, TimeLine tli, bool opportunistic) {
  LockFreeRing& ring = me.server.shmem<LockFreeRing>();
  const Lsn InitializedFrom = first_page_in_ring(me.server, ring);
  const Size ring_size = me.config.ring_size();

  Lsn ReservedPtr = ring.InitializeReserved.load();
  while (upto >= ReservedPtr || opportunistic) {
    sim::at("claim", ReservedPtr, InitializedFrom);
    const Lsn page = ReservedPtr;
    const Lsn OldPageRqstPtr =
        page >= InitializedFrom + ring_size ? page.page_end() - ring_size : Lsn{};
    if (opportunistic && me.LogwrtResult.Write < OldPageRqstPtr) {
      upto = page - 1;
      break;
    }
    ReservedPtr = compare_exchange(ring.InitializeReserved, page, page.page_end());
    if (ReservedPtr != page) continue;
    sim::note("claim", [&] { return "claims page " + to_string(page) + " to prepare it"; });
    sim::scope([&] { prepare_claimed_page(me, ring, page, OldPageRqstPtr, tli); });
  }

  wait_until_initialized(me, ring, upto.page_end());
  pg_read_barrier("AdvanceXLInsertBuffer: after waiting for InitializedUpTo");
}

void apply_lock_free_ring(Server& server, const sim::Settings& settings) {
  const std::string& design = settings.text("ring_init");
  if (design == "locked") return;
  server.ShmemInitStruct<LockFreeRing>(server, design == "lock-free-v2");
  server.system.rewrite(AdvanceXLInsertBuffer, advance_without_lock);
}

const RegisterPatch lock_free_ring_patch{
    {{{"ring_init", "locked", sim::one_of({"locked", "lock-free-v1", "lock-free-v2"}),
       "How ring pages are prepared: under WALBufMappingLock, or as two reverted commits did",
       sim::Role::patch}},
     apply_lock_free_ring,
     "primary",
     Counts::if_its_code_is_run}};

}  // namespace

void write_out_old_page(Backend& me, Lsn OldPageRqstPtr, TimeLine tli) {
  forget_write_result(me);
  sim::scope([&] { WaitXLogInsertionsToFinish(me, OldPageRqstPtr); });
  LWLockAcquire(me.server.WALWriteLock);
  RefreshXLogWriteResult(me);
  sim::scope([&] {
    if (me.LogwrtResult.Write >= OldPageRqstPtr) return;
    XLogWrite(me, {.Write = OldPageRqstPtr}, tli, false);
  });
  LWLockRelease(me.server.WALWriteLock);
}

void initialize_page(Backend& me, Lsn NewPageBeginPtr, Lsn OldPageEndPtr, TimeLine tli) {
  const Size idx = me.XLogCtl.XLogRecPtrToBufIdx(NewPageBeginPtr);
  SIM_STEP("invalidate xlblocks") {
    me.XLogCtl.xlblocks[idx].store({});
    note_eviction(me, "evict", OldPageEndPtr, NewPageBeginPtr,
                  "evicts page {0} from ring slot {1}");
    pg_write_barrier("AdvanceXLInsertBuffer: after invalidating xlblocks");
  }
  me.XLogCtl.pages[idx].store(Page::initialized(me.geometry, NewPageBeginPtr, tli));
  sim::report(fact::RingPageInitialized{me});
  note_eviction(me, "wipe", OldPageEndPtr, NewPageBeginPtr,
                "wipes page {0} from ring slot {1}, to make room for page {2}");
  pg_write_barrier("AdvanceXLInsertBuffer: before publishing xlblocks");
  me.XLogCtl.xlblocks[idx].store(NewPageBeginPtr.page_end());
  note_eviction(me, "evict", OldPageEndPtr, NewPageBeginPtr,
                "gives ring slot {1} to page {2}, which evicts page {0}");
}

}  // namespace walsim::model
