// replication/walreceiverfuncs.c: what other processes ask of the walreceiver.
#include "model/postgres/postgres.hpp"

#include <array>

namespace walsim::model {

WalRcvData::WalRcvData(sim::System& system, const std::string& prefix)
    : walRcvState(system, prefix + "walRcvState"),
      receiveStart(system, prefix + "receiveStart"),
      flushedUpto(system, prefix + "flushedUpto"),
      apply_reply_requested(system, prefix + "apply_reply_requested") {}

SIM_FUNCTION(bool, WalRcvStreaming, Backend& me) {
  const sim::Cell<WalRcvState>& state = me.server.standby->WalRcv.walRcvState;
  return spinlocked(state, [&] { return state.get() != WalRcvState::STOPPED; });
}

// WALRCV_STOPPING doubles as the SIGTERM.
SIM_FUNCTION(void, ShutdownWalRcv, Backend& me) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;
  sim::Cell<WalRcvState>& state = WalRcv.walRcvState;
  const bool running = spinlocked(state, [&] {
    const bool streaming = state.get() == WalRcvState::STREAMING;
    state.set(streaming ? WalRcvState::STOPPING : WalRcvState::STOPPED);
    WalRcv.receiveStart.set({});
    return streaming;
  });
  if (running) state.await([](WalRcvState now) { return now == WalRcvState::STOPPED; });
}

SIM_FUNCTION(void, RequestXLogStreaming, Backend& me, StartReplicationCmd cmd) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;

  // A stream begins with a whole segment, so some bytes are written again.
  cmd.startpoint = cmd.startpoint - me.geometry.XLogSegmentOffset(cmd.startpoint);

  spinlocked(WalRcv.walRcvState, [&] {
    WalRcv.walRcvState.set(WalRcvState::STARTING);
    WalRcv.receiveStart.set(cmd);
    if (WalRcv.flushedUpto.get().tli != cmd.timeline) {
      WalRcv.flushedUpto.set({cmd.startpoint, cmd.timeline});
    }
  });
  sim::note("request", [&] { return "asks for a walreceiver: " + to_string(cmd); });
}

SIM_FUNCTION(TimedPosition, GetWalRcvFlushRecPtr, Backend& me) {
  const TimedPosition flushed = spinlocked_read(me.server.standby->WalRcv.flushedUpto);
  sim::note("look",
            [&] { return "reads how far received WAL may be used: " + to_string(flushed); });
  return flushed;
}

std::string_view to_string(WalRcvState state) {
  constexpr std::array kNames{"WALRCV_STOPPED", "WALRCV_STARTING", "WALRCV_STREAMING",
                              "WALRCV_STOPPING"};
  return kNames.at(static_cast<std::size_t>(state));
}

}  // namespace walsim::model
