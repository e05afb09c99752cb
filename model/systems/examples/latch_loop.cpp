// The model "latch": a latch used as latch.h prescribes, for work that no lock protects.
#include "model/systems/servers.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

SIM_FUNCTION(void, post_work, Backend& me, sim::Cell<Size>& posted, Size count, PGPROC& waiter) {
  for (Size item = 1; item <= count; ++item) {
    sim::at("post", item);
    posted.store(item);
    sim::note("post", [&] { return fmt::format("posts item {} of work", item); });
    sim::report(fact::WakeupSent{me, waiter});
    SetLatch(waiter.procLatch);
  }
}

SIM_FUNCTION(void, await_work, Backend& me, const sim::Cell<Size>& posted, Size count) {
  const sim::WhenAtRest still_asleep([&] {
    sim::report(fact::CounterAwaited{me, count, posted.get(), nullptr});
  });
  for (;;) {
    sim::at("reset");
    ResetLatch(me.proc.procLatch);
    const Size seen = posted.load();
    if (seen == count) return;
    sim::note("sleep", [&] { return fmt::format("sees {} of {} items, and waits", seen, count); });
    sim::at("wait");
    WaitEventSetWait({.latch = me.proc.procLatch});
  }
}

void build_latch(sim::System& system, const sim::Settings& settings) {
  Server& server = make_server(system, settings);
  server.scope = ServerScope::processes;
  auto& posted = system.make<sim::Cell<Size>>(system, "posted");
  const Size count = settings.count("work_items");
  PGPROC& waiter =
      server.spawn("waiter", [&posted, count](Backend& me) { await_work(me, posted, count); });
  server.spawn("waker",
               [&posted, &waiter, count](Backend& me) { post_work(me, posted, count, waiter); });
  apply_patches(server, settings);
}

const sim::Register<sim::SettingGroup> latch_settings{
    {"latch",
     {{"work_items", "2", sim::number(1, 1000),
       "How often the waker posts work and sets the latch"}}}};

const sim::Register<sim::Model> latch_model{
    {.name = "latch",
     .summary = "A process that waits on its latch for work, which another posts with plain stores",
     .setting_groups = {"server", "latch"},
     .build = build_latch,
     .heeded = {"latch"}}};

}  // namespace
}  // namespace walsim::model
