#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Election {
 public:
  Election(sim::System& system, Number size)
      : size_(size), channels_(make_channels(system, size, size)), leaders_(system, "leaders") {
    spawn_all(system, size, [this](Number me) { run(me); });
  }

 private:
  // Numbers fall along the ring, which is the order that takes the most messages.
  void run(Number me) {
    Channel& in = *channels_[me];
    Channel& out = *channels_[(me + 1) % size_];
    const Number mine = size_ - me;
    const bool stands = sim::choose("does it stand", 2) == 1;
    if (stands) out.send(mine);
    for (;;) {
      sim::at("listen", stands);
      const Number theirs = in.receive(true);
      if (theirs == mine) {
        leaders_.update([](Number& leaders) { require(++leaders == 1, "there are two leaders"); });
      } else if (theirs > mine || !stands) {
        out.send(theirs);
      }
    }
  }

  Number size_;
  std::vector<Channel*> channels_;
  sim::Cell<Number> leaders_;
};

const sim::Register<Classic> election{
    {"election", "The election of Chang and Roberts, in a ring of N nodes of which any may stand",
     build<Election>}};

}  // namespace
}  // namespace walsim::classics
