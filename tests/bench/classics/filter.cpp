#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Filter {
 public:
  Filter(sim::System& system, Number size)
      : size_(size),
        level_(system, "level", size),
        victim_(system, "victim", size),
        section_(system) {
    spawn_all(system, size, [this](Number me) { run(me); });
  }

 private:
  void run(Number me) {
    for (;;) {
      for (Number level = 1; level < size_; ++level) {
        sim::at("climb", level);
        level_[me].store(level);
        victim_[level].store(me);
        wait_at(me, level);
      }
      sim::at("enter");
      section_.pass();
      level_[me].store(0);
    }
  }

  void wait_at(Number me, Number level) {
    for (Number other = 0; other < size_; ++other) {
      while (other != me) {
        sim::at("spin", level, other);
        if (level_[other].look([&](Number theirs) { return theirs < level; })) break;
        if (victim_[level].look([&](Number victim) { return victim != me; })) return;
      }
    }
  }

  Number size_;
  Numbers level_;
  Numbers victim_;
  CriticalSection section_;
};

const sim::Register<Classic> filter{
    {"filter", "Peterson's lock for N processes, which spin on each other's levels",
     build<Filter>}};

}  // namespace
}  // namespace walsim::classics
