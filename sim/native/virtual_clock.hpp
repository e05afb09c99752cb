// The time that processes see. They read it from a page that they share with the supervisor,
// through a stand-in for the kernel's vDSO, and so need no stop for it.
#pragma once

#include "sim/native/sandbox.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim::native {

// What all clocks say at first: 2030-01-01, from 1970.
inline constexpr Duration kEpoch = std::chrono::seconds(1'893'456'000);

// One for a sandbox. A process's every look at it moves it on a little too.
class VirtualClock : Pinned {
 public:
  explicit VirtualClock(const Sandbox& sandbox);
  ~VirtualClock();

  [[nodiscard]] Duration now() const { return Duration(*nanoseconds_) - kEpoch; }
  void advance(Duration by) { *nanoseconds_ = *nanoseconds_ + by.count(); }

  // Maps the stand-in into a process that has just left exec, and returns its address.
  static Address install(Tracee& process);

  // Code for Tracee::inject() that comes with it.
  static Address gadget();

 private:
  void* pages_;
  volatile std::int64_t* nanoseconds_;
};

}  // namespace walsim::sim::native
