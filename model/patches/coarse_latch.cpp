// An abstraction: a latch is is_set alone, which hides the race between sleeping and signalling.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_coarse_latch(Server& server, const sim::Settings& settings) {
  if (settings.text("latch") != "coarse") return;
  server.system.add_bound("a latch is one cell (latch=coarse)");
  server.system.replace(SetLatch, [](Latch& latch) {
    pg_memory_barrier("SetLatch: before testing is_set");
    latch.is_set.store(true);
  });
  server.system.replace(WaitEventSetWait, [](const WaitEventSet& set) {
    return epoll_wait(set, set.latch.is_set, false);
  });
}

const RegisterPatch coarse_latch_patch{{{{"latch", "exact", sim::one_of({"exact", "coarse"}),
                                          "Latches step by step, or as one cell each"}},
                                        apply_coarse_latch,
                                        "server",
                                        Counts::always}};

}  // namespace
}  // namespace walsim::model
