#include "properties/bench.hpp"

#include <fmt/core.h>

#include "model/systems/examples/ring.hpp"
#include "model/systems/examples/two_phase_commit.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"

namespace walsim::properties {
namespace {

namespace bench = model::bench;

// The two ghost cells follow from the managers' states, so they add no states.
bool watch_decisions(sim::System& system) {
  if (system.find<bench::TwoPhaseProtocol>() == nullptr) return false;
  auto& committed = system.make<sim::Cell<bool>>(system, "some manager committed");
  auto& aborted = system.make<sim::Cell<bool>>(system, "some manager aborted");
  system.on<bench::ManagerDecided>([&](const bench::ManagerDecided& event) {
    (event.commits ? committed : aborted).set(true);
    if (committed.get() && aborted.get()) {
      sim::fail("managers-agree", "one resource manager has committed and another has aborted");
    }
  });
  return true;
}

const sim::Register<sim::Property> bench_properties{
    {"managers-agree", "In two-phase commit, no manager commits while another aborts",
     watch_decisions}};

}  // namespace

bool watch_bench_ring_pageaddr(sim::System& system) {
  if (system.find<bench::RingProtocol>() == nullptr) return false;
  system.on<bench::FilePageRead>([](const bench::FilePageRead& read) {
    if (read.found == read.wanted) return;
    sim::fail("no-unexpected-pageaddr", fmt::format("unexpected pageaddr: read page {} for page {}",
                                                    read.found, read.wanted));
  });
  return true;
}

bool watch_bench_ring_bytes(sim::System& system) {
  if (system.find<bench::RingProtocol>() == nullptr) return false;
  system.on<bench::RingPageAccepted>([](const bench::RingPageAccepted& read) {
    if (read.found == read.wanted) return;
    sim::fail("read-returns-written-bytes",
              fmt::format("torn ring read: accepted page {} as page {}", read.found, read.wanted));
  });
  return true;
}

}  // namespace walsim::properties
