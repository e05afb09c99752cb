// What must happen for a verdict on readers to mean anything. These look at the ring and at pg_wal
// themselves, so they suit every read path.
#include "model/standby/standby.hpp"
#include "properties/goal.hpp"

namespace walsim::properties {
namespace {

using namespace model;

bool ring_holds(const XLogCtlData& XLogCtl, Lsn lsn) {
  return XLogCtl.xlblocks[XLogCtl.XLogRecPtrToBufIdx(lsn)].get() == lsn.page_end();
}

// What a standby has received was never in its ring.
bool has_left_ring(const WalWanted& want) {
  if (const Standby* standby = want.backend.server.standby) {
    if (!standby->XLogRecoveryCtl.recovery_done.get() ||
        want.start < standby->history_file.get().switchpoint.page_start()) {
      return false;
    }
  }
  return !ring_holds(want.backend.XLogCtl, want.start);
}

const sim::Register<sim::Goal> read_goals{
    {"page-in-ring", "A wanted page was in the ring",
     reached_when<WalWanted>(
         [](const WalWanted& want) { return ring_holds(want.backend.XLogCtl, want.start); })},
    {"page-left-ring", "A wanted page had left the ring", reached_when<WalWanted>(has_left_ring)},
    {"segment-crossed", "A reader crossed into a new segment",
     reached_when<WalWanted>([](const WalWanted& want) {
       const Backend& reader = want.backend;
       return reader.geometry.XLByteToPrevSeg(want.start + want.count) >
              reader.geometry.XLByteToSeg(reader.server.start_lsn);
     })},
    {"evicted-during-copy", "A page was evicted while a reader was copying it",
     reached_when<RingPageCopied>(
         [](const RingPageCopied& copy) { return !ring_holds(copy.backend.XLogCtl, copy.page); })},
    {"segment-removed", "A checkpoint recycled or unlinked a segment",
     reached_when<SegmentRemoved>([](const SegmentRemoved& /*event*/) { return true; })},
    {"read-after-removal", "A reader read through a descriptor whose segment had been removed",
     reached_when<FileRead>([](const FileRead& read) {
       return !read.backend.server.pg_wal.exists(read.file.opened_as);
     })},
};

}  // namespace
}  // namespace walsim::properties
