#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Bakery {
 public:
  Bakery(sim::System& system, Number size)
      : size_(size),
        choosing_(system, "choosing", size),
        number_(system, "number", size),
        section_(system) {
    spawn_all(system, size, [this](Number me) { run(me); });
  }

 private:
  void run(Number me) {
    for (;;) {
      sim::at("doorway");
      choosing_[me].store(true);
      Number highest = 0;
      for (Number other = 0; other < size_; ++other) {
        sim::at("scan", other, highest);
        highest = std::max(highest, number_[other].load());
      }
      sim::at("scanned", highest);
      if (highest < size_) number_[me].store(highest + 1);
      choosing_[me].store(false);
      if (highest == size_) continue;
      for (Number other = 0; other < size_; ++other) {
        choosing_[other].await([](bool choosing) { return !choosing; });
        number_[other].await([&](Number theirs) {
          return theirs == 0 || std::pair(theirs, other) >= std::pair(highest + 1, me);
        });
      }
      section_.pass();
      number_[me].store(0);
    }
  }

  Number size_;
  sim::CellArray<bool> choosing_;
  Numbers number_;
  CriticalSection section_;
};

const sim::Register<Classic> bakery{
    {"bakery", "Lamport's bakery, in which a process starts again if its number would exceed N",
     build<Bakery>}};

}  // namespace
}  // namespace walsim::classics
