#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Pipeline {
 public:
  Pipeline(sim::System& system, Number size) : channels_(make_channels(system, size + 1, 2)) {
    system.spawn("source", [this] { produce(*channels_.front()); });
    spawn_all(system, size, [this](Number me) {
      for (;;) {
        sim::at("pass on");
        channels_[me + 1]->send(channels_[me]->receive());
      }
    });
    system.spawn("sink", [this] { consume(*channels_.back()); });
  }

 private:
  // A message is its bit, plus 2 in every other one.
  static void produce(Channel& out) {
    for (Number odd = 0;; odd = 1 - odd) {
      sim::at("produce", odd);
      sim::atomic({.operation = "send", .ready = [&] { return out.has_room(); }},
                  [&] { out.put(2 * odd + sim::choose("bit", 2)); });
    }
  }

  static void consume(Channel& in) {
    for (Number odd = 0;; odd = 1 - odd) {
      sim::at("consume", odd);
      require(in.receive() / 2 == odd, "a message is out of order");
    }
  }

  std::vector<Channel*> channels_;
};

const sim::Register<Classic> pipeline{
    {"pipeline", "A pipeline of N stages, through which a source sends any bits for ever",
     build<Pipeline>}};

}  // namespace
}  // namespace walsim::classics
