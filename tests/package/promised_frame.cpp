// Uses what docs/own-patch.md promises for patches. It stands for the projects that earlier
// releases of `walsim new` wrote, so add to it, and never change it to follow the model.
#include <walsim.hpp>

namespace walsim::model {
namespace {

struct Shared {
  explicit Shared(Server& server) : count(server.system, server.prefix + "count") {}
  sim::Cell<int> count;
};

struct Globals {
  sim::Private<int> amount{"amount", 1};
};

SIM_INLINE_FUNCTION(void, add, int amount) {
  sim::global<Backend>().server.shmem<Shared>().count.update([=](int& count) { count += amount; });
}

SIM_FUNCTION(void, complain, const char* message) { sim::fail("no-deadlock", message); }

SIM_FUNCTION(void, work, Backend& /*me*/) { complain("the rewrite did not apply"); }

void other_work(Backend& me) {
  int amount = sim::global<Globals>().amount.get();
  const sim::Global<int> global(amount);
  add(sim::global<int>());
  complain("the call was not left out");
  SIM_STEP("spoil") { add(1); }
  if (me.server.shmem<Shared>().count.load() != 2) sim::fail("no-deadlock", "the count is wrong");
}

void apply_frame(Server& server, const sim::Settings& settings) {
  if (!settings.flag("my_frame")) return;
  server.ShmemInitStruct<Shared>(server);
  server.add_globals<Globals>();
  server.spawn("worker", [](Backend& me) { work(me); });
  server.system.rewrite(work, other_work);
  server.system.replace_in(work, add, [](int amount) { add.original(2 * amount); });
  server.system.leave_out(work, complain);
  server.system.leave_out(work, "spoil");
}

const RegisterPatch frame{Patch{.settings = {{"my_frame", "off", sim::flag(), "A summary"}},
                                .apply = apply_frame,
                                .counts = Counts::if_its_code_is_run}};
static_assert(Counts::always != Counts::if_a_step_differs);

}  // namespace
}  // namespace walsim::model
