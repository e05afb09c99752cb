// The benchmark protocol of tests/bench/ring.pml, step for step. It is not PostgreSQL: it exists so
// that other checkers can confirm a state count and be timed on the same state space.
#pragma once

namespace walsim::model::bench {

// Marks a system as this protocol, for System::find().
struct RingProtocol {};

// A walsender accepts what it copied from the ring as page `wanted`.
struct RingPageAccepted {
  int wanted;
  int found;
};

// A walsender reads page `wanted` through the descriptor that it has open.
struct FilePageRead {
  int wanted;
  int found;
};

}  // namespace walsim::model::bench
