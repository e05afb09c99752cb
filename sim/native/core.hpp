// The processor on which a supervisor and its processes take turns.
#pragma once

#include <sched.h>

#include <atomic>
#include <thread>

#include "sim/native/tracee.hpp"

namespace walsim::sim::native {

// Keeps this thread on one processor, and away from other supervisors' if there are enough. To wake
// a process on another takes several times as long as a stop does.
class Core : Pinned {
 public:
  Core();
  ~Core();

  void pin(const Tracee& process) const;

  // Nothing if the process has run for a while without a stop.
  std::optional<Stop> wait_briefly(const Tracee& process);

 private:
  cpu_set_t allowed_{};
  cpu_set_t chosen_{};
  std::size_t number_ = 0;
  std::atomic<std::uint64_t> waits_ = 0;  // odd during one
  std::jthread alarm_;
};

}  // namespace walsim::sim::native
