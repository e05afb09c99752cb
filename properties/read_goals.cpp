// What must happen for a verdict on readers to mean anything. These look at the ring and at pg_wal
// themselves, so they suit every read path.
#include <algorithm>

#include "properties/goal.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

// What a standby has received was never in its ring.
bool has_left_ring(const WalWanted& want) {
  const ServerView& server = want.server;
  if (server.in_recovery() || want.start < server.history().switchpoint().page_start())
    return false;
  return !server.ring_holds(want.start);
}

const sim::Register<sim::Goal> read_goals{
    {"page-in-ring", "A wanted page was in the ring",
     reached_when<WalWanted>(
         [](const WalWanted& want) { return want.server.ring_holds(want.start); })},
    {"page-left-ring", "A wanted page had left the ring", reached_when<WalWanted>(has_left_ring)},
    {"segment-crossed", "A reader crossed into a new segment",
     reached_when<WalWanted>([](const WalWanted& want) {
       const Geometry& geometry = want.server.config.geometry;
       return geometry.XLByteToPrevSeg(want.start + want.count) >
              geometry.XLByteToSeg(want.server.start_lsn);
     })},
    {"evicted-during-copy", "A page was evicted while a reader was copying it",
     reached_when<RingPageCopied>(
         [](const RingPageCopied& copy) { return !copy.server.ring_holds(copy.page); })},
    {"segment-removed", "A checkpoint recycled or unlinked a segment",
     reached_by<SegmentRemoved>()},
    {"reader-overtaken", "A reader was told that its WAL segment has already been removed",
     reached_when<ErrorRaised>(
         [](const ErrorRaised& raised) { return raised.error.segment_removed; })},
    {"read-after-removal", "A reader read through a descriptor whose segment had been removed",
     reached_when<FileRead>([](const FileRead& read) {
       return std::ranges::count(read.server.segment_files(), read.file.opened_as) == 0;
     })},
};

}  // namespace
}  // namespace walsim::properties
