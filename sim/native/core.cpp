#include "sim/native/core.hpp"

#include <pthread.h>

#include <condition_variable>
#include <map>
#include <mutex>

namespace walsim::sim::native {
namespace {

constexpr std::chrono::milliseconds kBriefly{50};

// Nothing else uses it, and by default it does nothing.
constexpr int kNudge = SIGURG;

struct Claims {
  std::mutex mutex;
  std::map<std::size_t, unsigned> by_processor;
};

Claims& claims() {
  static Claims all;
  return all;
}

// The scheduler has put this thread where there is room, as far as other programs go.
std::size_t claim_processor(const cpu_set_t& allowed) {
  const std::lock_guard lock(claims().mutex);
  auto& users = claims().by_processor;
  auto best = static_cast<std::size_t>(sched_getcpu());
  for (std::size_t each = 0; each < CPU_SETSIZE && users[best] > 0; ++each) {
    if (CPU_ISSET(each, &allowed) && users[each] < users[best]) best = each;
  }
  ++users[best];
  return best;
}

void nudge_long_waits(const std::stop_token& stop, const std::atomic<std::uint64_t>& waits,
                      pthread_t waiter) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (std::uint64_t seen = 0;
       !never.wait_for(lock, stop, kBriefly, [&] { return stop.stop_requested(); });) {
    const std::uint64_t now = waits;
    if (std::exchange(seen, now) == now && now % 2 == 1) pthread_kill(waiter, kNudge);
  }
}

}  // namespace

Core::Core() {
  struct sigaction interruption {};
  interruption.sa_handler = [](int /*signal*/) {};
  sigaction(kNudge, &interruption, nullptr);
  alarm_ = std::jthread(nudge_long_waits, std::cref(waits_), pthread_self());

  sched_getaffinity(0, sizeof(allowed_), &allowed_);
  number_ = claim_processor(allowed_);
  CPU_SET(number_, &chosen_);
  sched_setaffinity(0, sizeof(chosen_), &chosen_);
}

Core::~Core() {
  sched_setaffinity(0, sizeof(allowed_), &allowed_);
  const std::lock_guard lock(claims().mutex);
  --claims().by_processor[number_];
}

void Core::pin(const Tracee& process) const {
  sched_setaffinity(process.pid(), sizeof(chosen_), &chosen_);
}

std::optional<Stop> Core::wait_briefly(const Tracee& process) {
  ++waits_;
  const std::optional<Stop> stop = process.wait();
  ++waits_;
  return stop;
}

}  // namespace walsim::sim::native
