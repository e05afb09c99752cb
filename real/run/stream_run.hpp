// One primary, whose inserters write WAL while walsenders and readers deliver it.
#pragma once

#include "real/run/consumers.hpp"
#include "real/run/segment_files.hpp"
#include "real/run/user_scripts.hpp"
#include "real/run/wakeups.hpp"

namespace walsim::real {

class StreamRun : public ServerRun {
 public:
  using ServerRun::ServerRun;
  ~StreamRun() override { dismiss_clients(); }

  // With the server up, every client connected, and all of them warm.
  void start() override;

  [[nodiscard]] sim::Tally tally() const override;
  [[nodiscard]] sim::Values values(std::optional<ProcessId> owner) const override;

 private:
  struct Inserter {
    const Chores& chores;
    std::string name;
    Process* backend = nullptr;  // once it is warm
    std::optional<Chore> in_progress{};
    bool is_done = false;
  };

  // stream_run.cpp
  void joined(Process& process) override;
  void logged(Process& process, const LogLine& line) override;
  [[nodiscard]] std::optional<Count> known_cause(const Process& process) const override;
  void calling(Process& process) override;
  void reached(Process& process, Address place) override;
  void printed(Process& process, std::string_view text) override;
  void stepped(Process& process) override;
  void ended(Process& process) override;

  // stream_clients.cpp
  void add_clients();
  void guarded(const std::string& name, sim::FunctionRef<void()> work);
  void monitor();
  void insert(Inserter& inserter);
  void do_chore(const Chore& chore, Session& session);
  void resume_consumers();

  // stream_judge.cpp
  bool at_standstill(bool is_still) override;
  std::optional<Lsn> ask_flush_position();
  void judge_wakeups(Lsn flushed);
  void report_lost_wakeup(Consumer& consumer, Lsn flushed, std::optional<Count> bug);
  void finish_if_delivered(Lsn flushed);
  void judge_progress();

  Wakeups wakeups_{*this};
  SegmentFiles files_{*this, wakeups_};
  UserScripts scripts_{*this};
  Ledger ledger_;
  std::deque<Inserter> inserters_;
  std::deque<Consumer> consumers_;

  ProcessId monitor_{};
  Process* monitors_backend_ = nullptr;
  bool is_monitor_asked_ = false;
  bool is_flush_unknown_ = true;
  Lsn flushed_;  // as it last said

  bool has_begun_ = false;
  bool is_only_waiting_ = false;  // for a lost wakeup's end
  Duration last_progress_{};
  std::map<const Consumer*, Lsn> slept_through_;
};

}  // namespace walsim::real
