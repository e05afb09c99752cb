#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Stabilizing {
 public:
  Stabilizing(sim::System& system, Number size) : values_(system, "value", size) {
    spawn_all(system, size, [this, size](Number me) {
      sim::Cell<Number>& mine = values_[me];
      const sim::Cell<Number>& left = values_[(me + size - 1) % size];
      sim::atomic({.operation = "start", .cell = &mine},
                  [&] { mine.set(sim::choose("value", size)); });
      for (;;) {
        sim::at("top");
        const auto is_privileged = [&] { return (left.get() == mine.get()) == (me == 0); };
        const Number seen =
            sim::atomic({.operation = "wait", .cell = &left, .ready = is_privileged},
                        [&] { return left.get(); });
        mine.store(me == 0 ? (seen + 1) % size : seen);
      }
    });
  }

 private:
  Numbers values_;
};

const sim::Register<Classic> stabilizing{
    {"stabilizing",
     "Dijkstra's self-stabilising ring of N machines, each of which starts with any of N values",
     build<Stabilizing>}};

}  // namespace
}  // namespace walsim::classics
