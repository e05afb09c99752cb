// AdvanceXLInsertBuffer() without WALBufMappingLock, as commits 6a2275b895 and bc22dc0e0d had it.
// Both were reverted.
#include "model/ipc/atomics.hpp"
#include "model/primary/primary.hpp"
#include "model/xlog/ring.hpp"
#include "model/xlog/write.hpp"
#include "sim/process/system.hpp"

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

// A type of its own, for System::find().
struct StandbyRing : LockFreeRing {
  using LockFreeRing::LockFreeRing;
};

LockFreeRing& ring_of(const Server& server) {
  if (server.standby != nullptr) return *server.system.find<StandbyRing>();
  return *server.system.find<LockFreeRing>();
}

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
  sim::at("broadcast");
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
  sim::at("initialize");
  initialize_page(me, page, OldPageRqstPtr, tli);
  pg_write_barrier("AdvanceXLInsertBuffer: before advancing InitializedUpTo");
  advance_initialized_up_to(me, ring, page);
}

void advance_without_lock(Backend& me, Lsn upto, TimeLine tli, bool opportunistic) {
  LockFreeRing& ring = ring_of(me.server);
  const Lsn InitializedFrom = first_page_in_ring(me.server, ring);
  const Size ring_size = me.config.XLOGbuffers * XLOG_BLCKSZ;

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

  sim::at("wait", upto);
  wait_until_initialized(me, ring, upto.page_end());
  pg_read_barrier("AdvanceXLInsertBuffer: after waiting for InitializedUpTo");
}

const sim::Register<sim::SettingGroup> ring_init_settings{
    {"primary",
     {{"ring_init", "locked", sim::one_of({"locked", "lock-free-v1", "lock-free-v2"}),
       "How ring pages are prepared: under WALBufMappingLock, or as two reverted commits did",
       sim::Role::patch}}}};

void apply_ring_init(Server& server, const sim::Settings& chosen) {
  const std::string& design = chosen.text("ring_init");
  if (design == "locked") return;
  server.system.make<LockFreeRing>(server, design == "lock-free-v2");
  server.system.replace(AdvanceXLInsertBuffer, advance_without_lock);
}

void add_standby_ring(Server& standby, const sim::Settings& /*chosen*/) {
  if (const auto* ring = standby.system.find<LockFreeRing>()) {
    standby.system.make<StandbyRing>(standby, ring->waits_for_old_page);
  }
}

const sim::Register<PrimaryExtension> ring_init_extension{
    {"lock-free-ring", apply_ring_init, add_standby_ring}};

}  // namespace
}  // namespace walsim::model
