#include "sim/schedule/scheduler.hpp"

#include <queue>
#include <utility>
#include <vector>

namespace walsim::sim {
namespace {

class RandomTurns final : public Scheduler {
 public:
  RandomTurns(std::uint32_t switch_interval, Random& random)
      : switch_interval_(switch_interval), random_(random) {}

  void add(ProcessId id) override { queue_.push_back(id); }

  std::optional<ProcessId> take() override {
    if (queue_.empty()) return std::nullopt;
    const ProcessId id = std::exchange(queue_[random_.below(queue_.size())], queue_.back());
    queue_.pop_back();
    return id;
  }

  bool preempts(ProcessId /*running*/) override {
    return !queue_.empty() && switch_interval_ != 0 && random_.below(switch_interval_) == 0;
  }

 private:
  std::uint32_t switch_interval_;
  Random& random_;
  std::vector<ProcessId> queue_;
};

// Probabilistic concurrency testing. A run's length is not known beforehand, so priorities change
// at a rate and not at a fixed number of points. That also keeps a spinning process from starving
// the others.
class Priorities final : public Scheduler {
 public:
  Priorities(std::uint32_t interval, std::size_t processes, Random& random)
      : interval_(interval), random_(random), priorities_(processes) {
    for (std::size_t i = 0; i < processes; ++i) {
      priorities_[i] = static_cast<std::int64_t>(i);
      std::swap(priorities_[i], priorities_[random_.below(i + 1)]);
    }
  }

  void add(ProcessId id) override {
    while (index(id) >= priorities_.size()) {
      const auto range = static_cast<std::uint64_t>(std::ssize(priorities_) - lowest_);
      priorities_.push_back(lowest_ + random_.below(range + 1));
    }
    queue_.emplace(priorities_[index(id)], id);
  }

  std::optional<ProcessId> take() override {
    if (queue_.empty()) return std::nullopt;
    const ProcessId id = queue_.top().second;
    queue_.pop();
    return id;
  }

  bool preempts(ProcessId running) override {
    std::int64_t& priority = priorities_[index(running)];
    if (interval_ != 0 && random_.below(interval_) == 0) priority = --lowest_;
    return !queue_.empty() && queue_.top().first > priority;
  }

 private:
  std::uint32_t interval_;
  Random& random_;
  std::vector<std::int64_t> priorities_;  // all different, unless processes were added later
  std::int64_t lowest_ = 0;
  std::priority_queue<std::pair<std::int64_t, ProcessId>> queue_;
};

}  // namespace

std::unique_ptr<Scheduler> make_scheduler(const Plan& plan, std::size_t processes, Random& random) {
  if (plan.policy == Policy::pct) {
    return std::make_unique<Priorities>(plan.switch_interval, processes, random);
  }
  return std::make_unique<RandomTurns>(plan.policy == Policy::sticky ? plan.switch_interval : 1,
                                       random);
}

}  // namespace walsim::sim
