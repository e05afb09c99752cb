// Two-phase commit as Gray and Lamport specify it, whose state counts are published.
#pragma once

namespace walsim::model::bench {

// Marks a system as this protocol, for System::find().
struct TwoPhaseProtocol {};

// A resource manager commits or aborts.
struct ManagerDecided {
  bool commits;
};

}  // namespace walsim::model::bench
