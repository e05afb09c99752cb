// A subject under a virtual clock: processes need a core to run, and steps take time.
#pragma once

#include <deque>
#include <queue>
#include <set>
#include <unordered_map>
#include <utility>

#include "sim/run/subject.hpp"
#include "sim/schedule/clock/jitter.hpp"

namespace walsim::sim {

// One machine's cores, handed out in order of arrival.
struct Cores {
  std::size_t idle = 1;
  std::deque<ProcessId> queue{};
};

struct SchedulerCosts {
  Duration wake{};            // what the waker spends on each sleeper
  Duration wake_latency{};    // from then until the sleeper asks for a core
  Duration context_switch{};  // what the sleeper spends once it has one
  Duration time_slice = Duration::max();
};

// A step takes effect at one instant, and its process pays for it afterwards. An observer or a
// monitor names the price, through charge() and stall_until().
class Clock : Pinned {
 public:
  Clock(Subject& subject, const SchedulerCosts& costs, Jitter jitter);
  ~Clock() { subject_.clock = nullptr; }

  // A process that is given no cores is part of the hardware, as a wire is: it pays for nothing.
  void place(ProcessId id, Cores& cores) {
    if (index(id) >= tasks_.size()) tasks_.resize(index(id) + 1);
    tasks_[index(id)].cores = &cores;
  }

  // Runs until `stop()`, which is asked between steps. False if nothing can ever happen again.
  bool run(FunctionRef<bool()> stop);

  // The current step keeps its core for this much longer.
  void charge(Duration time) { stepping_->owed += time; }

  // After that, its process gives the core up until `time`.
  void stall_until(Duration time) { stepping_->stalled_until = time; }

  [[nodiscard]] Duration elapsed() const { return now_; }
  [[nodiscard]] std::uint64_t context_switches() const { return context_switches_; }

 private:
  struct Task {
    Cores* cores = nullptr;
    bool on_core = false;
    Duration on_core_since{};
    Duration owed{};
    std::optional<Duration> stalled_until{};
    std::optional<Duration> deadline{};
    std::deque<ProcessId>* line = nullptr;
  };

  struct Turn {
    Duration time;
    std::uint64_t order;
    ProcessId process;

    bool operator<(const Turn& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  void schedule(ProcessId id, Duration time) { turns_.push({time, ++turns_made_, id}); }
  [[nodiscard]] Duration next_event() const;
  void time_out();
  void ask_for_core(ProcessId id);
  void give_core(ProcessId id);
  void leave_core(ProcessId id);
  void run_on_core(ProcessId id);
  void take_step(ProcessId id);
  void fall_asleep(ProcessId id);
  void wake_sleepers(Task& waker);
  void wake_at(ProcessId id, Duration time);

  Subject& subject_;
  SchedulerCosts costs_;
  Jitter jitter_;
  Duration now_{};
  std::deque<Task> tasks_;
  Task* stepping_ = nullptr;
  std::priority_queue<Turn> turns_;
  std::uint64_t turns_made_ = 0;
  std::set<std::pair<Duration, ProcessId>> deadlines_;
  std::unordered_map<std::optional<std::size_t>, std::deque<ProcessId>> lines_;  // by target
  std::uint64_t context_switches_ = 0;
};

}  // namespace walsim::sim
