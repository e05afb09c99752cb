#include "sim/process/lock.hpp"

namespace walsim::sim {

void Lock::acquire() {
  atomic({.operation = "acquire",
          .cell = &held_,
          .ready = [&] { return !held_.get(); },
          .work = Work::lock},
         [&] { held_.set(true); });
}

void Lock::release() {
  atomic({.operation = "release", .cell = &held_, .work = Work::atomic}, [&] { held_.set(false); });
}

bool Lock::acquire_or_wait() {
  const bool acquired =
      atomic({.operation = "try to acquire", .cell = &held_, .work = Work::atomic}, [&] {
        if (held_.get()) return false;
        held_.set(true);
        return true;
      });
  if (!acquired) held_.await([](bool held) { return !held; });
  return acquired;
}

}  // namespace walsim::sim
