// A replication connection, as its two ends see it. Messages arrive in order, however late, and
// those under way are lost when it closes.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "model/wal/page.hpp"
#include "model/wal/timeline.hpp"
#include "sim/process/cell.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {

// START_REPLICATION. With an invalid `startpoint` it means that there is no command.
struct StartReplicationCmd {
  Lsn startpoint;
  TimeLine timeline;

  bool operator==(const StartReplicationCmd&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(startpoint, timeline); }
};

// From the walsender. With no `wal` and no `switchpoint` it is a keepalive. A logical one's `wal`
// is empty, and starts where it has decoded to.
struct WalMessage {
  WalImage wal{};
  Lsn primary_flush{};  // PostgreSQL tells none; a patch may
  Lsn switchpoint{};    // CopyDone: the timeline ended here

  bool operator==(const WalMessage&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(wal, primary_flush, switchpoint); }
};

// From the walreceiver.
struct StandbyReply {
  Lsn write;
  Lsn flush;
  Lsn apply;        // left out unless commits wait for it
  Lsn confirmed{};  // likewise: what the standby will not ask for again

  bool operator==(const StandbyReply&) const = default;
};

enum class ConnectionState : std::uint8_t { closed, requested, streaming };

std::string to_string(const StartReplicationCmd& cmd);
std::string to_string(const WalMessage& message);
std::string to_string(const StandbyReply& reply);
std::string_view to_string(ConnectionState state);

// One direction of a connection. Only carry() takes steps.
template <class Message>
class Channel {
 public:
  Channel(sim::System& system, const std::string& name, sim::Duration delay)
      : arrived(system, name), delay_(delay), under_way_(system, name + ".under_way") {}

  // A repeat of a message that is still waiting would tell nothing, and make the queue endless.
  void put(const Message& message) {
    if (delay_.count() == 0) return arrive(message);
    if (!under_way_.get().empty() && under_way_.get().back().second == message) return;
    const std::optional<sim::Duration> now = sim::now();
    under_way_.edit().emplace_back(now ? (*now + delay_).count() : 0, message);
  }

  std::optional<Message> take() {
    if (arrived.get().empty()) return std::nullopt;
    std::optional<Message> message = std::move(arrived.edit().front());
    arrived.edit().pop_front();
    return message;
  }

  void clear() {
    arrived.set({});
    under_way_.set({});
  }

  // The body of the process that a channel with a delay needs.
  [[noreturn]] void carry() {
    for (;;) {
      sim::at("next message");
      const auto due = sim::atomic({.operation = "wait for a message",
                                    .cell = &under_way_,
                                    .ready = [&] { return !under_way_.get().empty(); },
                                    .idle = true},
                                   [&] { return under_way_.get().front().first; });
      const std::optional<sim::Duration> now = sim::now();
      if (now && due > now->count()) sim::sleep({"network_delay", sim::Duration(due) - *now});
      sim::atomic({.operation = "deliver", .cell = &arrived}, [&] { deliver(due); });
    }
  }

  sim::Cell<std::deque<Message>> arrived;

 private:
  void arrive(Message message) {
    if (!arrived.get().empty() && arrived.get().back() == message) return;
    arrived.edit().push_back(std::move(message));
  }

  void deliver(std::int64_t due) {
    if (under_way_.get().empty() || under_way_.get().front().first != due) return;  // it was lost
    arrive(std::move(under_way_.edit().front().second));
    under_way_.edit().pop_front();
  }

  sim::Duration delay_;
  sim::Cell<std::deque<std::pair<std::int64_t, Message>>> under_way_;  // with when each is due
};

// It belongs to neither server, and is used again for each stream between the same two ends.
struct Connection {
  Connection(sim::System& system, const std::string& name, sim::Duration delay);

  // Waits for the client to connect, in one step. Returns an empty command once `is_over`.
  StartReplicationCmd accept(sim::FunctionRef<bool()> is_over = {});

  // These are no steps.
  void close();
  [[nodiscard]] bool is_streaming() const { return state.get() == ConnectionState::streaming; }
  [[nodiscard]] bool is_writable() const;  // false while the receiver's socket buffer is full

  // Only the standby asks and only the walsender accepts, so neither can take a new connection for
  // one that has closed.
  sim::Cell<ConnectionState> state;
  sim::Cell<StartReplicationCmd> request;
  Channel<WalMessage> to_standby;
  Channel<StandbyReply> to_primary;
  sim::Cell<bool> lost_for_good;  // the standby has been promoted, or the WAL it needs is gone
  bool ignores_replies = false;   // as a scripted primary does

  // What IDENTIFY_SYSTEM and TIMELINE_HISTORY answer, within a step. Empty if that never changes.
  std::function<TimeLineHistory()> sender_history;
};

}  // namespace walsim::model
