// An abstraction: between writes, a process keeps neither its copies of the write and flush
// positions nor its open file. It loads a position again where PostgreSQL may not, and finds it at
// least as far on. So readers see the same WAL come in the same ways, and stale copies no longer
// multiply the states. That is an argument about the unpatched writers, under sequential
// consistency.
#include "model/patches/patch.hpp"
#include "model/patches/polling_walsenders.hpp"
#include "sim/config/simplification.hpp"

namespace walsim::model {
namespace {

void load_flush_position(Backend& me) {
  forget_write_result(me);
  me.LogwrtResult.Flush = me.XLogCtl.logFlushResult.load();
}

// All that the ring asks is which pages have been written.
void load_written_pages(Backend& me) {
  forget_write_result(me);
  me.LogwrtResult.Write = me.XLogCtl.logWriteResult.look([](Lsn lsn) { return lsn.page_start(); });
}

void keep_written_pages(Backend& me) {
  me.LogwrtResult.Flush = Lsn{};
  me.LogwrtResult.Write = me.LogwrtResult.Write.peek().page_start();
}

void load_both_positions(Backend& me) {
  sim::atomic({.operation = "load", .cell = &me.XLogCtl.logFlushResult}, [&] {
    me.LogwrtResult.Flush = me.XLogCtl.logFlushResult.get();
    me.LogwrtResult.Write = me.XLogCtl.logWriteResult.get();
  });
}

void write_and_close(Backend& me, XLogwrtRqst WriteRqst, TimeLine tli, bool flexible) {
  XLogWrite.original(me, WriteRqst, tli, flexible);
  if (is_open(me.openLogFile)) XLogFileClose(me);
  me.openLogSegNo = SegNo{};
}

void coarsen_writers(sim::System& system) {
  system.add_bound("writers keep no stale position and no open file (coarse_writers)");
  system.leave_out(XLogInsertRecord, RefreshXLogWriteResult);
  system.replace_in(XLogFlush, RefreshXLogWriteResult, load_flush_position);
  system.replace_in(XLogSetAsyncXactLSN, RefreshXLogWriteResult, load_flush_position);
  system.replace_in(AdvanceXLInsertBuffer, RefreshXLogWriteResult, load_written_pages);
  system.replace_in(XLogBackgroundFlush, RefreshXLogWriteResult, [](Backend& me) {
    forget_write_result(me);
    load_both_positions(me);
  });
  system.replace(XLogWrite, write_and_close);
  system.replace_in(AdvanceXLInsertBuffer, XLogWrite,
                    [](Backend& me, XLogwrtRqst WriteRqst, TimeLine tli, bool flexible) {
                      XLogWrite.original(me, WriteRqst, tli, flexible);
                      keep_written_pages(me);
                    });
  system.replace(AdvanceXLInsertBuffer,
                 [](Backend& me, Lsn upto, TimeLine tli, bool opportunistic) {
                   keep_written_pages(me);
                   AdvanceXLInsertBuffer.original(me, upto, tli, opportunistic);
                   forget_write_result(me);
                 });
  system.replace(XLogFlush, [](Backend& me, Lsn record) {
    XLogFlush.original(me, record);
    forget_write_result(me);
  });
  system.replace(XLogSetAsyncXactLSN, [](Backend& me, Lsn asyncXactLSN) {
    XLogSetAsyncXactLSN.original(me, asyncXactLSN);
    forget_write_result(me);
  });
}

// A flush that PostgreSQL would have skipped delivers wakeups that were left over.
bool watches_writers(const sim::System& system) {
  return watches_wakeups(system) || sim::monitors_any<fact::FileOpened, fact::FileClosed>(system);
}

// Any other code might use what is no longer kept.
bool may_concern_writers(const sim::Patch& patch) {
  return patch.author != "latch" && patch.author != "slot_model" &&
         !sim::concerns(patch, {&read_page, &logical_read_xlog_page, &read_local_xlog_page,
                                &ReadPageInternal, &WALRead, &WALReadFromBuffers, &XLogSendPhysical,
                                &XLogSendLogical, &WalSndSegmentOpen, &CheckXLogRemoved});
}

// With fewer processes that insert, the search can afford PostgreSQL's own steps.
void offer_coarse_writers(Server& server, const sim::Settings& settings) {
  const Size inserting = settings.count("inserters") + (settings.count("checkpoints") > 0 ? 1 : 0) +
                         (settings.count("running_xacts") > 0 ? 1 : 0);
  const std::string obstacle = settings.count("crashes") > 0 ? "a crash" : weak_memory_in(settings);
  sim::Simplifications::of(server.system)
      .offer(settings, inserting > 2,
             {"coarse_writers", "every step of the writers", watches_writers, may_concern_writers,
              coarsen_writers, obstacle});
}

const RegisterPatch coarse_writers_patch{
    {{sim::simplifying_setting("coarse_writers",
                               "Writers keep no stale position and no open file; auto does this if "
                               "three or more processes insert, and only readers are patched")},
     offer_coarse_writers,
     "primary",
     Counts::always}};

}  // namespace
}  // namespace walsim::model
