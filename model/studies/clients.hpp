// The load on a study's primary: pgbench's clients, and consumers that stay behind.
#pragma once

#include "model/studies/machine.hpp"
#include "sim/schedule/clock/histogram.hpp"

namespace walsim::model {

// Make it with System::make(): the functions that it replaces find it there.
class Clients : sim::Pinned {
 public:
  // Takes over the primary's inserters. It reads the setting group "load", and throws InputError if
  // those do not fit together.
  Clients(Server& primary, Machine& machine, const Trial& trial);

  [[nodiscard]] bool finished() const { return running_.get() == 0; }
  [[nodiscard]] Lsn last_commit() const { return last_commit_; }

  void add_metrics(Metrics& metrics) const;

 private:
  void run_client(Backend& me);
  void run_transaction(Backend& me, sim::Random& random, sim::Duration began);
  Size record_size(sim::Random& random) const;
  void hold_back(const Backend& me, Lsn sent) const;

  Machine& machine_;
  sim::Random random_;
  const Size clients_;
  const Size transactions_;
  const Size commit_rate_;
  const Size changes_;  // records before the commit record
  const Size change_bytes_;
  const bool sizes_vary_;
  const Size lag_;

  sim::Cell<Size> running_;
  Size begun_ = 0;
  sim::Duration due_{};
  Lsn last_commit_;
  sim::Duration last_commit_time_{};
  sim::Histogram commit_latency_;
  sim::Histogram transaction_latency_;
};

}  // namespace walsim::model
