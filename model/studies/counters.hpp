// What pg_stat_wal and pg_stat_io would say of the primary, and how soon its walsenders act.
#pragma once

#include <deque>
#include <vector>

#include "model/studies/machine.hpp"
#include "sim/schedule/clock/histogram.hpp"

namespace walsim::model {

// It listens to the system, so it must be there for as long as the machine runs.
class Counters : sim::Pinned {
 public:
  Counters(const Server& primary, Machine& machine);

  // Whether every walsender has sent the WAL up to `lsn`.
  [[nodiscard]] bool all_have_sent(Lsn lsn) const;

  void add_metrics(Metrics& metrics) const;

 private:
  struct Sender {
    bool logical = false;
    Lsn sent{};
    std::deque<std::pair<Lsn, sim::Duration>> unsent_flushes{};  // how far to send, and since when
    Lsn sleeps_for{};  // invalid once it has had work since it last slept
  };

  void count_writing();
  void count_reading();
  void count_wakeups();
  void time_sending();
  void note_flush(Lsn flushed);

  // Null unless the process is a walsender of the primary.
  Sender* sender(sim::ProcessId id) { return sender_by_process_[index(id)]; }

  const Server& primary_;
  Machine& machine_;
  std::vector<Sender> senders_;
  std::vector<Sender*> sender_by_process_;
  Lsn flushed_;
  std::deque<Lsn> unflushed_record_ends_;
  sim::Histogram flush_to_send_;

  std::uint64_t wal_records_ = 0;
  std::uint64_t wal_fpi_ = 0;
  std::uint64_t wal_bytes_ = 0;
  std::uint64_t wal_buffers_full_ = 0;
  std::uint64_t writes_ = 0;
  std::uint64_t write_bytes_ = 0;
  std::uint64_t file_reads_ = 0;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t buffer_hits_ = 0;
  std::uint64_t buffer_bytes_ = 0;
  std::uint64_t opens_ = 0;
  std::uint64_t closes_ = 0;
  std::uint64_t sleeps_ = 0;
  std::uint64_t idle_wakeups_ = 0;
};

}  // namespace walsim::model
