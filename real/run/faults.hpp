// Does to nodes what a workload says: crashes, stops, and faults of disks and links.
#pragma once

#include "real/run/traps.hpp"
#include "real/server/link.hpp"

namespace walsim::real {

// Its random choices come from the setting fault_seed, and not from the schedule.
class Faults {
 public:
  // Hears of faults as they strike, for the judges.
  class Witness {
   public:
    virtual void losing_power(const Node& node) = 0;
    virtual void lost(const sim::native::Disk::Losses& losses) = 0;
    virtual void sync_failed(const Process& process) = 0;
    virtual void failed_over() = 0;

   protected:
    ~Witness() = default;
  };

  Faults(ServerRun& run, std::deque<Link>& links, Witness& witness)
      : run_(run), links_(links), witness_(witness), random_(run.setup.fault_seed) {}

  // For a client. A crash or a stop waits until the node has a postmaster.
  void inflict(const Chore& chore, Node& node);

  // Ends the faults that last. The second also calls off those that have yet to strike.
  void heal();
  void disarm();

  [[nodiscard]] bool has_hanging_process() const;

  // When a node begins its recovery.
  void forget_failed_writes(Node& node);

  void joined(Process& process) { traps_.joined(process); }
  sim::native::Fault fault_in(Process& process);
  void stepped(Process& process);
  void ended(const Process& process);

 private:
  // A fault that waits for a sync to strike in.
  struct Armed {
    Chore chore;
    Node* node;
  };

  struct DiskState {
    Duration full_until{};
    unsigned short_calls = 0;
  };

  struct Loop {
    unsigned polls = 0;  // since it last read something new
    std::set<std::pair<std::string, std::uint64_t>> reads;
  };

  [[nodiscard]] std::uint64_t next_seed();
  [[nodiscard]] Link& link_of(const Node& standby) const { return links_.at(standby.number - 1); }
  void cut_power(Node& node);
  void kill(Process& victim);
  void stop(Node& node, StopMode mode);
  void fail_over(Node& heir);
  void report(const sim::native::Disk::Losses& losses);
  sim::native::Fault fail(Process& process, int error);
  sim::native::Fault fault_in_sync(Process& process, Node& node);
  std::optional<Duration> pause_for_busy_loop(const Process& process, const Node& node);

  ServerRun& run_;
  std::deque<Link>& links_;
  Witness& witness_;
  sim::Random random_;
  Traps traps_{run_};
  std::vector<Armed> armed_;
  std::optional<Armed> due_;  // at the end of this step
  std::map<model::Size, DiskState> disks_;
  std::map<const Process*, Loop> loops_;
};

}  // namespace walsim::real
