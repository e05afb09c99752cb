// What the modelled server shows of itself.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

Lsn Server::position(Position which) const {
  switch (which) {
    case Position::reserved:
      return config.geometry.XLogBytePosToEndRecPtr(XLogCtl.Insert.get().CurrBytePos);
    case Position::inserted:
      return XLogCtl.logInsertResult.get();
    case Position::written:
      return XLogCtl.logWriteResult.get();
    case Position::write_requested:
      return XLogCtl.LogwrtRqst_Write.get();
    case Position::async_committed:
      return XLogCtl.asyncXactLSN.get();
    case Position::flushed:
      break;
  }
  return XLogCtl.logFlushResult.get();
}

bool Server::ring_holds(Lsn lsn) const {
  return XLogCtl.xlblocks[XLogCtl.XLogRecPtrToBufIdx(lsn)].get() == lsn.page_end();
}

Size Server::insertion_locks_held() const {
  Size held = 0;
  for (Size i = 0; i < XLogCtl.WALInsertLocks.size(); ++i) {
    if (XLogCtl.WALInsertLocks[i].get().held) ++held;
  }
  return held;
}

Size Server::crashes_so_far() const {
  return postmaster != nullptr ? postmaster->status.get().life : 0;
}

Page Server::page_in_file(const WalFileName& name, Lsn lsn, bool synced) const {
  const auto inode = (synced ? pg_wal.synced_directory() : pg_wal.directory()).find(name);
  if (!inode) return {};
  const Size block = config.geometry.block_in_segment(lsn);
  return synced ? pg_wal.synced_contents(*inode).block(block)
                : pg_wal.contents(*inode).block(block);
}

std::vector<WalFileName> Server::segment_files() const { return pg_wal.names(); }
SegNo Server::last_removed_segment() const { return XLogCtl.lastRemovedSegNo.get(); }
void Server::track_unsynced() { pg_wal.track_unsynced(); }

TimedPosition Server::received() const { return standby->WalRcv.flushedUpto.get(); }
Lsn Server::received_unflushed() const { return standby->WalRcv.writtenUpto.get(); }
TimedPosition Server::replayed() const {
  return standby->XLogRecoveryCtl.lastReplayedEndRecPtr.get();
}
TimeLineHistory Server::history() const {
  return standby != nullptr ? standby->newest_history() : TimeLineHistory{};
}
TimeLine Server::promoted_to() const { return standby->XLogRecoveryCtl.InsertTimeLineID.get(); }
bool Server::is_streaming() const { return standby->wrconn.is_streaming(); }
bool Server::promotion_requested() const {
  return standby->XLogRecoveryCtl.SharedPromoteIsTriggered.get();
}
bool Server::in_recovery() const {
  return standby != nullptr && !standby->XLogRecoveryCtl.recovery_done.get();
}

}  // namespace walsim::model
