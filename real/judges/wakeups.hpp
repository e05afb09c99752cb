// Why a walsender has slept through a flush. A known bug is told by the calls that make it up, so
// that another with the same symptom is not taken for it.
#pragma once

#include "real/judges/written_wal.hpp"
#include "real/server/server_run.hpp"

namespace walsim::real {

// For the first primary only. It explains a lost wakeup, and leaves finding one to the run.
class Wakeups {
 public:
  explicit Wakeups(ServerRun& run) : run_(run) {}

  void joined(Process& process);
  void reached(Process& process, Address place);
  void stepped(Process& process);

  // As it makes the call. Some settings make a write its own sync.
  void wrote(Process& process, Lsn end, bool is_synced);
  void synced();

  [[nodiscard]] std::optional<Count> known_cause(const Process& walsender, Lsn flushed) const;

  // Whether the flush position may have moved since the last call.
  bool has_news() { return std::exchange(has_news_, false); }

 private:
  // What a walsender has done since WalSndWakeup() was last called for it.
  struct SinceWakeup {
    bool has_joined = false;  // the wait list
    bool has_looked = false;  // at the flush position
  };

  struct Eviction {
    const Process* inserter;
    Lsn end;
  };

  [[nodiscard]] bool is_walsender(const Process& process) const;
  void wake_up(const Process& waker);

  ServerRun& run_;
  std::map<const Process*, SinceWakeup> awake_;  // at that call, unless WAL was flushed since
  std::optional<Eviction> eviction_;             // whose inserter has woken nobody yet
  bool has_news_ = false;
};

}  // namespace walsim::real
