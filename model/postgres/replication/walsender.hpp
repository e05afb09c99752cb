// replication/walsender.c
#pragma once

#include "model/postgres/access/xlogreader.hpp"
#include "model/postgres/replication/connection.hpp"

namespace walsim::model {

// A walsender's globals. Its callbacks get at them through the reader that they are given, and any
// function through sim::global<WalSender>().
struct WalSender : XLogReaderState {
  // With no client, that is a script which takes all it is sent.
  WalSender(Backend& backend, ReplicationKind its_kind, Lsn start,
            Connection* its_client = nullptr);

  // How far it has sent, or decoded.
  [[nodiscard]] Lsn position() const {
    return kind == ReplicationKind::physical ? sentPtr.peek() : NextRecPtr.peek();
  }

  // What it tells properties once the system has come to rest.
  [[nodiscard]] fact::WalSenderAsleep asleep(Lsn wanted, const sim::Timer& timeout) const;

  const sim::Global<WalSender> global{*this};
  const ReplicationKind kind;
  Connection* const client;

  sim::Private<Lsn> sentPtr{"sentPtr"};                // physical
  Buffer output_message{"output_message"};             // physical
  sim::Private<Lsn> RecentFlushPtr{"RecentFlushPtr"};  // logical

  sim::Private<TimeLine> sendTimeLine{"sendTimeLine", kFirstTimeLine};
  sim::Private<Lsn> sendTimeLineValidUpto{"sendTimeLineValidUpto"};  // valid if that is historic
  sim::Private<TimeLine> sendTimeLineNextTLI{"sendTimeLineNextTLI"};
  sim::Private<bool> am_cascading_walsender{"am_cascading_walsender"};
  sim::Private<bool> streamingDoneSending{"streamingDoneSending"};

  // Only with a client. Until it is set, the walsender is still catching up.
  sim::Private<bool> streaming{"WALSNDSTATE_STREAMING"};

  // These are kept only on a server that the scenario stops.
  sim::Private<Lsn> replicatedPtr{"MyWalSnd.flush"};
  sim::Private<bool> got_SIGUSR2{"got_SIGUSR2"};  // as a logical walsender sets it itself
  sim::Private<bool> stopping{"WALSNDSTATE_STOPPING"};
};

// Makes the process a walsender, before the run starts. Throws InputError if no slot is free.
void InitWalSenderSlot(Server& server, PGPROC& proc, ReplicationKind kind);

extern const sim::Function<bool(const Backend& me)> AllowCascadeReplication;
extern const sim::Function<TimedPosition(Backend& me, StartReplicationCmd cmd, Connection* client)>
    StartReplication;
extern const sim::Function<void(Backend& me, Connection* client)> StartLogicalReplication;
extern const sim::Function<void(WalSender& sender)> WalSndLoop;
extern const sim::Function<void(WalSender& sender)> ProcessRepliesIfAny;
extern const sim::Function<void(WalSender& sender, StandbyReply reply)> ProcessStandbyReplyMessage;
extern const sim::Function<void(Backend& me, Lsn lsn)> PhysicalConfirmReceivedLocation;
extern const sim::Function<void(WalSender& sender, Lsn end)> pq_flush;
extern const sim::Function<void(WalSender& sender, WalMessage message)> pq_putmessage;

extern const sim::Function<bool(WalSender& sender)> XLogSendPhysical;
extern const sim::Function<TimedPosition(Backend& me)> GetStandbyFlushRecPtr;
extern const sim::Function<TimeLine(XLogReaderState& state, SegNo nextSegNo, TimeLine tli)>
    WalSndSegmentOpen;
extern const sim::Function<bool(WalSender& sender)> XLogSendLogical;
extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen)>
    logical_read_xlog_page;
extern const sim::Function<void(WalSender& sender, Lsn loc)> WalSndWaitForWal;

extern const sim::Function<void(Backend& me)> WalSndInitStopping;
extern const sim::Function<void(Backend& me)> WalSndWaitStopping;
extern const sim::Function<void(WalSender& sender)> note_stopping;
extern const sim::Function<bool(WalSender& sender)> WalSndDone;
extern const sim::Function<void(Backend& me)> flush_for_stop;

extern const sim::Function<void(Backend& me)> WalSndShmemInit;
extern const sim::Function<void(Backend& me, bool physical, bool logical)> WalSndWakeup;
extern const sim::Function<void(Backend& me)> WalSndWakeupRequest;
extern const sim::Function<void(Backend& me)> WalSndWakeupProcessRequests;
extern const sim::Function<void(WalSender& sender, Lsn wanted)> WalSndWait;
extern const sim::Function<void(WalSender& sender, Lsn wanted)> wait_for_latch_or_socket;
extern const sim::Function<sim::Timer(const Config& config)> WalSndComputeSleeptime;

}  // namespace walsim::model
