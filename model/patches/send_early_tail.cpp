// Sending early: WAL that a standby has received, but that the primary may have lost. It cannot
// simply be discarded, as the commits in it may have been acknowledged.
#include "model/patches/send_early.hpp"

namespace walsim::model {
namespace {

using Contents = WalDirectory::Contents;

// Where the pages part, as an offset. `sent` has nothing outside [begin, end).
std::optional<Size> first_difference(const Page& held, const Page& sent, Size begin, Size end) {
  Page part;
  part.copy_from(held, begin, end);
  if (part.header != sent.header) return begin;
  const auto [ours, theirs] =
      std::mismatch(part.pieces.begin(), part.pieces.end(), sent.pieces.begin(), sent.pieces.end());
  if (ours == part.pieces.end() && theirs == sent.pieces.end()) return std::nullopt;
  if (theirs == sent.pieces.end()) return ours->offset;
  return ours == part.pieces.end() ? theirs->offset : std::min(ours->offset, theirs->offset);
}

// Zeroes the file from `offset` on. False if there was nothing to erase.
bool zero_from(Contents& file, Size offset) {
  bool erased = false;
  for (Size block = offset / XLOG_BLCKSZ; block < file.size(); ++block) {
    Page page = file.block(block);
    page.copy_from({}, std::max(offset, block * XLOG_BLCKSZ) % XLOG_BLCKSZ, XLOG_BLCKSZ);
    erased = erased || page != file.block(block);
    file.edit_block(block) = std::move(page);
  }
  return erased;
}

SIM_FUNCTION(void, XLogWalRcvEraseTail, Backend& me, Lsn from, TimeLine tli) {
  const Geometry& geometry = me.geometry;
  const std::vector<WalFileName> names = me.server.pg_wal.list([&](const WalFileName& name) {
    return name.tli == tli && geometry.XLogFromFileName(name) >= geometry.XLByteToSeg(from);
  });
  for (const WalFileName& name : names) {
    sim::at("next file", names, name);
    const SegNo segno = geometry.XLogFromFileName(name);
    const Lsn start = std::max(from, geometry.segment_start(segno));
    const WalFile file = XLogFileOpen(me, segno, tli);
    const bool erased = me.server.pg_wal.pwrite(file, [&](Contents& contents) {
      return zero_from(contents, geometry.XLogSegmentOffset(start));
    });
    if (erased) {
      sim::note("erase", [&] { return "erases the WAL that it had from " + to_string(start); });
      sim::report(fact::StandbyWalChanged{me, 0, true});
      issue_xlog_fsync(me, file);
    }
    close(me, file);
  }
}

// For one connection.
struct Tail {
  sim::Private<bool> considered{"stream has begun"};
  sim::Private<bool> in_doubt{"tail_in_doubt"};
};

// A stream's first reply comes when LogstreamResult is the replay position.
void doubt_tail_and_reply(WalReceiver& receiver, Reply when) {
  Backend& me = receiver.me;
  auto& tail = sim::global<Tail>();
  sim::scope([&] {
    if (tail.considered == true) return;
    tail.considered = true;
    if (me.server.shmem<SendEarly>().has(Safeguard::keep_matching_tail)) {
      tail.in_doubt = true;
      return;
    }
    const Lsn confirmed =
        std::max(GetWalRcvFlushRecPtr(me).lsn, receiver.LogstreamResult.Write.get());
    XLogWalRcvEraseTail(me, confirmed, receiver.startpointTLI.get());
  });
  XLogWalRcvSendReply.original(receiver, when);
}

// If the write would change any byte, all WAL from there on goes first, so that no old record can
// follow a new one.
Lsn erase_stale_tail_and_write(Backend& me, const WalFile& fd, const WalImage* wal, Lsn from,
                               Lsn upto) {
  auto& tail = sim::global<Tail>();
  const auto find_fork = [&](const Contents& file) {
    for (Lsn at = from; at < upto; at = at.page_end()) {
      const Page& held = file.block(me.geometry.block_in_segment(at));
      const Size end = std::min(upto, at.page_end()) - at.page_start();
      Page sent;
      sent.copy_from(wal->page(at), at.page_offset(), end);
      if (const auto offset = first_difference(held, sent, at.page_offset(), end)) {
        return at.page_start() + *offset;
      }
    }
    return Lsn{};
  };
  const Lsn fork = tail.in_doubt == true ? me.server.pg_wal.pread(fd, find_fork) : Lsn{};
  if (fork.valid()) {
    tail.in_doubt = false;
    XLogWalRcvEraseTail(me, fork, sim::global<WalReceiver>().startpointTLI.get());
  }
  return pg_pwrite.original(me, fd, wal, from, upto);
}

}  // namespace

void doubt_unconfirmed_tail(sim::System& system) {
  system.replace(WalReceiverMain, [](Backend& me) {
    Tail tail;
    const sim::Global global(tail);
    WalReceiverMain.original(me);
  });
  system.replace_in(WalReceiverMain, XLogWalRcvSendReply, doubt_tail_and_reply);
  system.replace_in(XLogWalRcvWrite, pg_pwrite, erase_stale_tail_and_write);
}

}  // namespace walsim::model
