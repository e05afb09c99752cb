#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Mcs {
 public:
  Mcs(sim::System& system, Number size)
      : nobody_(size),
        tail_(system, "tail", size),
        next_(system, "next", size, size),
        locked_(system, "locked", size),
        section_(system) {
    spawn_all(system, size, [this](Number me) {
      for (;;) {
        sim::at("top");
        sim::scope([&] { acquire(me); });
        section_.pass();
        release(me);
      }
    });
  }

 private:
  void acquire(Number me) {
    next_[me].store(nobody_);
    const Number before = tail_.update([&](Number& tail) { return std::exchange(tail, me); });
    if (before == nobody_) return;
    locked_[me].store(true);
    next_[before].store(me);
    sim::at("spin");
    locked_[me].await([](bool locked) { return !locked; });
  }

  void release(Number me) {
    Number after = next_[me].load();
    if (after == nobody_) {
      const bool was_last = tail_.update([&](Number& tail) {
        if (tail != me) return false;
        tail = nobody_;
        return true;
      });
      if (was_last) return;
      const auto linked = [&] { return next_[me].get() != nobody_; };
      after = sim::atomic({.operation = "wait", .cell = &next_[me], .ready = linked},
                          [&] { return next_[me].get(); });
    }
    sim::at("hand over", after);
    locked_[after].store(false);
  }

  Number nobody_;
  sim::Cell<Number> tail_;
  Numbers next_;
  sim::CellArray<bool> locked_;
  CriticalSection section_;
};

const sim::Register<Classic> mcs{
    {"mcs",
     "The queue lock of Mellor-Crummey and Scott, whose N processes write each other's cells",
     build<Mcs>}};

}  // namespace
}  // namespace walsim::classics
