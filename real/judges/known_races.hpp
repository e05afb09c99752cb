// Open bugs of PostgreSQL, each told by the calls that make it up.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// It violates nothing itself, but tells the run which bug to suspect. The run's events are passed
// on to it under their own names.
class KnownRaces {
 public:
  explicit KnownRaces(ServerRun& run) : run_(run) {}

  void joined(Process& process);
  void reached(Process& process, Address place);
  void stepped(Process& process);
  void calling(Process& process);
  void logged(const Process& process, const LogLine& line);
  void ended(const Process& process);
  void sync_failed(const Process& process);
  void lost(const sim::native::Disk::Losses& losses);

  // For when a run is stuck.
  void look_for_overlooked_death();
  void look_for_refused_standby();

  // Whether the process has died or failed of switch-at-segment-end-panics.
  [[nodiscard]] bool is_victim_of_switch(const Process& process) const;

 private:
  // A process has given a file a segment's name, and done nothing since but sync.
  struct NewSegment {
    std::string path;
    bool is_used = false;  // by another process
  };

  struct Minimum {
    model::Lsn lsn{};
    std::uint64_t step = 0;
  };

  void publish(const Process& process);
  void watch_installations(Process& process);
  void watch_replacements(Process& process);
  void watch_missing_files(Process& process);

  ServerRun& run_;
  std::map<const Process*, bool> restarts_;  // by postmaster: whether a child has died since
  const Process* refuser_ = nullptr;         // the last postmaster to refuse standby1 during a stop
  std::map<const Process*, NewSegment> installations_;
  std::set<std::string> unsynced_;         // the paths of installations whose syncs have failed
  std::set<sim::native::Inode> replaced_;  // by a segment from the archive
  std::map<const Process*, std::string> missing_;  // what each has unlinked, and yet to replace
  std::map<const Process*, std::uint64_t> scans_;  // the step in which each began its last
  std::map<const Process*, model::Lsn> publishing_;
  std::map<model::Size, Minimum> minimums_;  // by node, as last published
};

}  // namespace walsim::real
