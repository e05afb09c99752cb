// A primary and its standbys, with inserters that write WAL and disturb the nodes, while walsenders
// and readers deliver it.
#pragma once

#include "real/judges/known_races.hpp"
#include "real/judges/received_wal.hpp"
#include "real/judges/segment_files.hpp"
#include "real/judges/wakeups.hpp"
#include "real/run/consumers.hpp"
#include "real/run/faults.hpp"
#include "real/run/keeper.hpp"
#include "real/run/user_scripts.hpp"

namespace walsim::real {

// It owns the clients and the judges, and passes each event on to those that need it.
class ClusterRun : public ServerRun, private Faults::Witness {
 public:
  using ServerRun::ServerRun;
  ~ClusterRun() override { dismiss_clients(); }

  // With the servers up, every client connected, and all of them warm.
  void start() override;

  [[nodiscard]] sim::Tally tally() const override;
  [[nodiscard]] sim::Values values(std::optional<ProcessId> owner) const override;

 private:
  struct Inserter {
    const Chores& chores;
    std::string name;
    std::unique_ptr<Session> session{};
    std::optional<Chore> in_progress{};
    bool is_warm = false;
    bool is_done = false;
  };

  // How far a walsender had got when it ended during a stop, with its client still there.
  struct Delivery {
    std::string client;
    Lsn position;
    bool is_physical;
    bool lacks_something;  // if it is logical
  };

  // cluster_run.cpp
  bool start_keepers();
  [[nodiscard]] sim::Values gauges() const override;
  [[nodiscard]] std::string open_segments(const Node& node) const;
  void joined(Process& process) override;
  void logged(Process& process, const LogLine& line) override;
  [[nodiscard]] std::optional<Count> known_cause(const Process& process) const override;
  sim::native::Fault fault_in(Process& process) override { return faults_.fault_in(process); }
  void calling(Process& process) override;
  void reached(Process& process, Address place) override;
  void printed(Process& process, std::string_view text) override;
  void stepped(Process& process) override;
  [[nodiscard]] bool fails_as_diverged(const Process& process, const Node& node) const;
  void ended(Process& process) override;
  void losing_power(const Node& node) override { promises_.lost_power(node); }
  void lost(const sim::native::Disk::Losses& losses) override;
  void sync_failed(const Process& process) override { races_.sync_failed(process); }
  void failed_over() override;

  // cluster_clients.cpp
  void add_clients();
  Node& await_primary();
  void monitor();
  void make_slots(Session& session);
  void insert(Inserter& inserter);
  Session& session_of(Inserter& inserter);
  void do_chore(const Chore& chore, Inserter& inserter);
  void work_on_primary(const Chore& chore, Inserter& inserter);
  void resume();

  // cluster_judge.cpp
  bool at_standstill(bool is_still) override;
  [[nodiscard]] bool is_settled(const Node& node) const;
  [[nodiscard]] bool is_calm() const;
  [[nodiscard]] std::vector<const Process*> idle_backends() const;
  std::optional<Lsn> ask_flush_position();
  void judge_wakeups(Lsn flushed);
  void report_lost_wakeup(Consumer& consumer, Lsn flushed, std::optional<Count> bug);
  bool is_delivered(Lsn flushed);
  void finish();
  void mind_progress();
  void judge_progress();

  // cluster_stops.cpp
  void note_streams(const Process& postmaster);
  void note_delivery(const Process& walsender);
  void judge_stop(Node& node);
  bool judge_endless_stop();

  Wakeups wakeups_{*this};
  SegmentFiles files_{*this, wakeups_};
  ReceivedWal received_{*this};
  KnownRaces races_{*this};
  UserScripts scripts_{*this};
  Ledger ledger_;
  Promises promises_{*this, ledger_};
  Examination examination_;
  std::deque<Link> links_;
  Faults faults_{*this, links_, *this};
  std::deque<Keeper> keepers_;
  std::deque<Inserter> inserters_;
  std::deque<Consumer> consumers_;
  std::set<const Process*> streaming_at_stop_;
  std::vector<Delivery> deliveries_;

  ProcessId monitor_{};
  Session* monitors_session_ = nullptr;  // once it has answered
  bool is_monitor_asked_ = false;
  bool is_flush_unknown_ = true;
  Lsn flushed_;  // as it last said

  bool has_begun_ = false;
  bool is_only_waiting_ = false;  // for a lost wakeup's end
  Duration last_progress_{};
  std::map<const Consumer*, Lsn> slept_through_;
};

}  // namespace walsim::real
