// Liveness properties. Their monitors keep what is owed in cells of their own, and say here how to
// read those; the engine then judges whole runs, and cycles of states.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "sim/process/cell.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

// Numbers a request. Several may be open at once, and each has its own clock.
using Ticket = std::uint64_t;

// The tickets above `after`, up to and including `upto`.
struct Tickets {
  Ticket after = 0;
  Ticket upto = 0;

  // For a request that is simply open or not.
  static constexpr Tickets one() { return {0, 1}; }

  [[nodiscard]] bool empty() const { return upto <= after; }
  [[nodiscard]] bool contains(Ticket ticket) const { return after < ticket && ticket <= upto; }

  // These, and the new ones in `more`.
  [[nodiscard]] Tickets with(Tickets more) const {
    if (more.empty()) return *this;
    return {empty() ? more.after : after, more.upto};
  }

  [[nodiscard]] Tickets without_those_upto(Ticket served) const {
    return served >= upto ? Tickets{} : Tickets{std::max(after, served), upto};
  }

  bool operator==(const Tickets&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(after, upto); }
};

enum class Deadline : std::uint8_t {
  // In every weakly fair run. A timer that is set runs out in the end, but not again and again
  // while a process waits for its turn.
  eventually,
  // The same without any timeout, and in a bounded number of steps, whether the run is fair or not.
  bounded,
};

// A process whose steps count towards a bound, for the tickets in `serving`.
struct Helper {
  ProcessId process;
  const Cell<Tickets>* serving;
};

// Each ticket that appears in `open` must leave it again.
struct Obligation {
  // Whether a step that this process took now would count towards the ticket's bound.
  [[nodiscard]] bool counts(ProcessId id, Ticket ticket) const {
    return id == debtor || std::ranges::any_of(helpers, [&](const Helper& helper) {
             return helper.process == id && helper.serving->get().contains(ticket);
           });
  }

  std::string property;
  Deadline deadline;
  ProcessId debtor;
  const Cell<Tickets>* open;
  std::function<std::string(Ticket)> deed;  // completes "the debtor has yet to ..."

  // For a bound: whose steps count besides the debtor's, and how many there may be (0: any number).
  std::vector<Helper> helpers{};
  std::uint64_t limit = 0;
};

// All that a system's properties ask of its infinite runs.
struct Liveness {
  // Adds it to the system if it has none.
  static Liveness& of(System& system) { return system.find_or_make<Liveness>(); }

  std::vector<Obligation> obligations;

  // If set, a weakly fair run that goes on for ever without a timeout violates this property.
  std::string rest_property;
};

}  // namespace walsim::sim
