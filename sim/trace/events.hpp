// A trace cut into events, each linked to the events that explain it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/trace/trace.hpp"

namespace walsim::sim {

// Points from an event to one that helps to explain it, by its index in events_of().
struct Link {
  enum class Kind : std::uint8_t {
    previous,  // the same process's event before this one
    beside,    // the event in whose course this one sets a Private
    variable,  // wrote a Private that this one reads
    cell,      // last changed a cell that this one reads
    topic,     // changed such a cell, and speaks of the same thing
    overtook,  // came later, in another process, and outdated what this one had read
    missed,    // came earlier, in another process, and read what this one then changed
  };

  Kind kind{};
  std::size_t event = 0;
  const Effect* write = nullptr;  // what that event wrote, if that is the link
};

// A note with the accesses that lead up to it in its step, the rest of a step, or a write to a
// Private that no note speaks for.
struct Event {
  std::size_t step = 0;  // the number of steps, for what happens at rest after them
  const TraceStep* origin = nullptr;
  const Effect* note = nullptr;
  std::string_view sentence{};  // the note's, or the message of the property that fails here
  bool starts_step = false;
  bool fails = false;  // a property fails here, or the process is stuck here for good
  std::vector<Link> links{};
};

// In order. The events point into `trace`.
std::vector<Event> events_of(const Trace& trace);

// True if two sentences name the same thing: a word with a digit in it, such as an address.
bool share_a_name(std::string_view a, std::string_view b);

}  // namespace walsim::sim
