#include "tests/bench/classics/classic.hpp"

namespace walsim::classics {
namespace {

class Window {
 public:
  Window(sim::System& system, Number size)
      : size_(size), data_(system, "data", size), acks_(system, "acks", size) {
    system.spawn("sender", [this] { send(); });
    system.spawn("receiver", [this] { receive(); });
  }

 private:
  [[nodiscard]] Number after(Number number, Number steps) const {
    return (number + steps) % (size_ + 1);
  }

  // Of the messages from `base` on, `sent` are out. It may go back to `base` at any time.
  void send() {
    for (Number base = 0, sent = 0;;) {
      sim::at("send", base, sent);
      const auto can_send = [&] { return sent < size_ && data_.has_room(); };
      std::tie(base, sent) = sim::atomic({.operation = "act"}, [&]() -> std::pair<Number, Number> {
        const Number action = sim::choose("what next", 3);
        if (action == 0 && can_send()) {
          data_.put(after(base, sent));
          return {base, sent + 1};
        }
        if (action == 1 && acks_.has_message()) {
          const Number expected = acks_.take();
          const Number done = after(expected, size_ + 1 - base);
          return {expected, sent - std::min(sent, done)};
        }
        return {base, action == 2 ? 0 : sent};
      });
    }
  }

  void receive() {
    for (Number expected = 0;;) {
      sim::at("receive", expected);
      const Number number = data_.receive();
      if (sim::choose("is it lost", 2) == 1) continue;
      if (number == expected) expected = after(expected, 1);
      sim::at("acknowledge", expected);
      acks_.send(expected);
    }
  }

  Number size_;
  Channel data_;
  Channel acks_;
};

const sim::Register<Classic> window{
    {"window", "Go-back-N, with a window of N numbered messages over channels that lose them",
     build<Window>}};

}  // namespace
}  // namespace walsim::classics
