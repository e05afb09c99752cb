// Textbook protocols, each step for step as in the Promela file beside it. None gives the search a
// hint: no belongs_to() and no sim::Alike.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/registry.hpp"
#include "sim/process/cell.hpp"
#include "sim/process/system.hpp"

namespace walsim::classics {

using Number = std::uint32_t;
using Numbers = sim::CellArray<Number>;

struct Classic {
  static constexpr std::string_view kind = "protocol";
  std::string name;
  std::string summary;
  void (*build)(sim::System& system, Number size);  // `size` is N in Promela
};

template <class Protocol>
void build(sim::System& system, Number size) {
  system.make<Protocol>(system, size);
}

// Promela's assert().
inline void require(bool condition, std::string_view otherwise) {
  if (!condition) sim::fail("assertions-hold", std::string(otherwise));
}

template <class Body>
void spawn_all(sim::System& system, Number count, const Body& body) {
  for (Number me = 0; me < count; ++me) {
    system.spawn(fmt::format("process{}", me), [=] { body(me); });
  }
}

// Two steps: one to enter and one to leave.
class CriticalSection {
 public:
  explicit CriticalSection(sim::System& system) : occupied_(system, "occupied") {}

  void pass() {
    occupied_.update([](bool& occupied) {
      require(!std::exchange(occupied, true), "two processes are in the critical section");
    });
    occupied_.store(false);
  }

 private:
  sim::Cell<bool> occupied_;
};

// A queue in one plain cell. The search does not know that it is one.
class Channel {
 public:
  Channel(sim::System& system, std::string name, Number capacity)
      : messages_(system, std::move(name)), capacity_(capacity) {}

  void send(Number message) {
    sim::atomic({.operation = "send", .cell = &messages_, .ready = [&] { return has_room(); }},
                [&] { put(message); });
  }

  // With `idle`, to wait for ever is no deadlock: an `end` label.
  Number receive(bool idle = false) {
    const auto ready = [&] { return has_message(); };
    return sim::atomic({.operation = "receive", .cell = &messages_, .ready = ready, .idle = idle},
                       [&] { return take(); });
  }

  // These are no steps.
  [[nodiscard]] bool has_room() const { return messages_.get().size() < capacity_; }
  [[nodiscard]] bool has_message() const { return !messages_.get().empty(); }
  void put(Number message) { messages_.edit().push_back(message); }
  Number take() {
    std::vector<Number>& messages = messages_.edit();
    const Number first = messages.front();
    messages.erase(messages.begin());
    return first;
  }

 private:
  sim::Cell<std::vector<Number>> messages_;
  Number capacity_;
};

inline std::vector<Channel*> make_channels(sim::System& system, Number count, Number capacity) {
  std::vector<Channel*> channels;
  for (Number i = 0; i < count; ++i) {
    channels.push_back(&system.make<Channel>(system, fmt::format("channel{}", i), capacity));
  }
  return channels;
}

}  // namespace walsim::classics
