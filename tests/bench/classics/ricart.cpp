#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Ricart {
 public:
  Ricart(sim::System& system, Number size)
      : size_(size), inboxes_(make_channels(system, size, 2 * size)), section_(system) {
    spawn_all(system, size, [this](Number me) { run(me); });
  }

 private:
  // A message is a node's number if it asks, and else a reply. All ask at the same logical time.
  void run(Number me) {
    const Number reply = size_;
    for (Number other = 0; other < size_; ++other) {
      if (other != me) inboxes_[other]->send(me);
    }
    Number deferred = 0;  // one bit for each node
    for (Number replies = 0; replies < size_ - 1;) {
      sim::at("gather", replies, deferred);
      const Number message = inboxes_[me]->receive();
      if (message == reply) {
        ++replies;
      } else if (message < me) {
        inboxes_[message]->send(reply);
      } else {
        deferred |= 1U << message;
      }
    }
    sim::at("enter", deferred);
    section_.pass();
    for (Number other = 0; other < size_; ++other) {
      sim::at("release", deferred >> other << other);
      if ((deferred >> other & 1U) != 0) inboxes_[other]->send(reply);
    }
    for (;;) {
      sim::at("serve");
      inboxes_[inboxes_[me]->receive(true)]->send(reply);
    }
  }

  Number size_;
  std::vector<Channel*> inboxes_;
  CriticalSection section_;
};

const sim::Register<Classic> ricart{
    {"ricart",
     "The lock of Ricart and Agrawala, for which each of N nodes asks all the others once",
     build<Ricart>}};

}  // namespace
}  // namespace walsim::classics
