#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Szymanski {
 public:
  Szymanski(sim::System& system, Number size)
      : size_(size), flag_(system, "flag", size), section_(system) {
    spawn_all(system, size, [this](Number me) { run(me); });
  }

 private:
  enum Flag : Number { kOutside, kAtDoor, kWaiting, kInDoorway, kInside };

  void run(Number me) {
    for (;;) {
      sim::at("top");
      flag_[me].store(kAtDoor);
      await_each(0, size_, [](Number flag) { return flag < kInDoorway; });
      flag_[me].store(kInDoorway);
      if (any_is(kAtDoor)) {
        flag_[me].store(kWaiting);
        do sim::at("wait");
        while (!any_is(kInside));
      }
      sim::at("close the door");
      flag_[me].store(kInside);
      await_each(0, me, [](Number flag) { return flag < kWaiting; });
      section_.pass();
      await_each(me + 1, size_, [](Number flag) { return flag < kWaiting || flag == kInside; });
      flag_[me].store(kOutside);
    }
  }

  void await_each(Number first, Number end, bool (*condition)(Number)) {
    for (Number other = first; other < end; ++other) flag_[other].await(condition);
  }

  bool any_is(Flag wanted) {
    return sim::scope([&] {
      for (Number other = 0; other < size_; ++other) {
        if (flag_[other].look([&](Number flag) { return flag == wanted; })) return true;
      }
      return false;
    });
  }

  Number size_;
  Numbers flag_;
  CriticalSection section_;
};

const sim::Register<Classic> szymanski{
    {"szymanski", "Szymanski's lock, with one flag of five values for each of N processes",
     build<Szymanski>}};

}  // namespace
}  // namespace walsim::classics
