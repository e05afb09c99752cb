// Who runs next. No operation looks at more than a logarithm of the processes.
#pragma once

#include <memory>
#include <optional>

#include "sim/base/random.hpp"
#include "sim/run/subject.hpp"
#include "sim/schedule/plan.hpp"

namespace walsim::sim {

// A queue of the processes that want to run, in the order of a Policy.
class Scheduler : Pinned {
 public:
  virtual ~Scheduler() = default;

  // `id` must not be in the queue already.
  virtual void add(ProcessId id) = 0;
  virtual std::optional<ProcessId> take() = 0;

  // Asked after each step of a process that could go on.
  virtual bool preempts(ProcessId running) = 0;
};

// `random` must outlive the scheduler.
std::unique_ptr<Scheduler> make_scheduler(const Plan& plan, std::size_t processes, Random& random);

}  // namespace walsim::sim
