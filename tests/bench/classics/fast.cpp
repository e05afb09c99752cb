#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Fast {
 public:
  Fast(sim::System& system, Number size)
      : size_(size),
        x_(system, "x"),
        y_(system, "y"),
        trying_(system, "trying", size),
        section_(system) {
    spawn_all(system, size, [this](Number me) {
      for (;;) {
        sim::at("top");
        if (sim::scope([&] { return enter(me); })) {
          section_.pass();
          y_.store(0);
          trying_[me].store(false);
        } else {
          y_.await([](Number y) { return y == 0; });
        }
      }
    });
  }

 private:
  bool enter(Number me) {
    const auto is_mine = [&](Number value) { return value == me + 1; };
    trying_[me].store(true);
    x_.store(me + 1);
    if (y_.look([](Number y) { return y != 0; })) {
      trying_[me].store(false);
      return false;
    }
    y_.store(me + 1);
    if (x_.look(is_mine)) return true;
    trying_[me].store(false);
    for (Number other = 0; other < size_; ++other)
      trying_[other].await([](bool trying) { return !trying; });
    return y_.look(is_mine);
  }

  Number size_;
  sim::Cell<Number> x_;
  sim::Cell<Number> y_;
  sim::CellArray<bool> trying_;
  CriticalSection section_;
};

const sim::Register<Classic> fast{
    {"fast", "Lamport's fast lock, whose N processes all write two cells", build<Fast>}};

}  // namespace
}  // namespace walsim::classics
