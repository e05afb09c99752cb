#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Philosophers {
 public:
  Philosophers(sim::System& system, Number size) : forks_(system, "fork", size) {
    spawn_all(system, size, [this, size](Number me) {
      sim::Cell<bool>& first = forks_[std::min(me, (me + 1) % size)];
      sim::Cell<bool>& second = forks_[std::max(me, (me + 1) % size)];
      for (;;) {
        sim::at("think");
        take(first);
        take(second);
        first.store(false);
        second.store(false);
      }
    });
  }

 private:
  static void take(sim::Cell<bool>& fork) {
    sim::atomic({.operation = "take", .cell = &fork, .ready = [&] { return !fork.get(); }},
                [&] { fork.set(true); });
  }

  sim::CellArray<bool> forks_;
};

const sim::Register<Classic> philosophers{
    {"philosophers", "N dining philosophers, each of whom takes the lower of two forks first",
     build<Philosophers>}};

}  // namespace
}  // namespace walsim::classics
