// The model "counter": a condition variable used as its header prescribes. Producers raise a
// counter and signal; waiters sleep until it reaches their target.
#include "model/systems/servers.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

struct Counter {
  Counter(sim::System& system, const sim::Settings& settings)
      : value(system, "counter"),
        cv(system, "counter_cv"),
        increments(settings.count("increments")),
        target(settings.count("target")),
        broadcasts(settings.text("notify") == "broadcast") {}

  sim::Cell<Size> value;
  ConditionVariable cv;
  Size increments;
  Size target;
  bool broadcasts;
};

SIM_FUNCTION(void, raise_counter, Backend& me, Counter& counter) {
  for (Size i = 0; i < counter.increments; ++i) {
    sim::at("raise", i);
    const Size value = spinlocked(counter.value, [&] { return ++counter.value.edit(); });
    sim::note("raise", [&] { return fmt::format("raises the counter to {}", value); });
    (counter.broadcasts ? ConditionVariableBroadcast : ConditionVariableSignal)(me, counter.cv);
  }
}

SIM_FUNCTION(void, await_counter, Backend& me, Counter& counter) {
  const sim::WhenAtRest still_asleep([&] {
    sim::report(fact::CounterAwaited{me, counter.target, counter.value.get(), &counter.cv.wakeup});
  });
  ConditionVariablePrepareToSleep(me, counter.cv);
  for (;;) {
    sim::at("look");
    const Size value = spinlocked_read(counter.value);
    if (value >= counter.target) break;
    sim::note("sleep", [&] { return fmt::format("sees the counter at {}, and sleeps", value); });
    sim::at("sleep");
    ConditionVariableSleep(me, counter.cv);
  }
  ConditionVariableCancelSleep(me, counter.cv);
}

void spawn_all(Server& server, Counter& counter, std::string_view role, Size count,
               const sim::Function<void(Backend&, Counter&)>& main) {
  for (Size i = 0; i < count; ++i) {
    server.spawn(numbered(role, i, count), [&](Backend& me) { main(me, counter); });
  }
}

void build_counter(sim::System& system, const sim::Settings& settings) {
  Server& server = make_server(system, settings);
  server.scope = ServerScope::processes;
  auto& counter = system.make<Counter>(system, settings);
  spawn_all(server, counter, "producer", settings.count("producers"), raise_counter);
  spawn_all(server, counter, "waiter", settings.count("waiters"), await_counter);
  apply_patches(server, settings);
}

const sim::Register<sim::SettingGroup> counter_settings{
    {"counter",
     {
         {"producers", "1", sim::number(1, 1024), "Processes that raise the counter"},
         {"increments", "2", sim::number(1, 1000000), "How often each of them does"},
         {"notify", "broadcast", sim::one_of({"broadcast", "signal"}),
          "Whether they then wake every waiter, or the first"},
         {"waiters", "2", sim::number(1, 1024), "Processes that wait for the counter"},
         {"target", "2", sim::number(1, 1000000), "The count that they wait for"},
     }}};

const sim::Register<sim::Model> counter_model{
    {.name = "counter",
     .summary =
         "Processes that wait on one of PostgreSQL's condition variables for a counter to rise",
     .setting_groups = {"server", "counter"},
     .build = build_counter,
     .heeded = {"cv_quiet_cancel", "cv_reset_latch", "cv_sentinel", "latch"}}};

}  // namespace
}  // namespace walsim::model
