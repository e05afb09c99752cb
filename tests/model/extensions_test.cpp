// What a PrimaryExtension makes belongs to the server, and a crash treats it so.
#include <gtest/gtest.h>

#include "model/systems/primary.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

struct Marks {
  explicit Marks(sim::System& system)
      : in_memory(system, "mark"), on_disk(system, "mark file"), starts(system, "starts") {}

  sim::Cell<bool> in_memory;
  sim::Cell<bool> on_disk;
  sim::Cell<int> starts;
};

// Through the system, not through the server, as a patch may well do.
void add_marker(Server& server, const sim::Settings& settings) {
  if (!settings.flag("my_marker")) return;
  auto& marks = server.system.make<Marks>(server.system);
  server.keep_through_crashes(marks.on_disk);
  server.keep_through_crashes(marks.starts);
  server.system.spawn("marker", [&marks] {
    sim::atomic({"mark"}, [&] {
      marks.in_memory.set(true);
      marks.on_disk.set(true);
      ++marks.starts.edit();
    });
  });
}

const sim::Register<PrimaryExtension> marker_extension{{"my-marker", add_marker}};
const sim::Register<sim::SettingGroup> marker_settings{
    {"primary", {{"my_marker", "off", sim::flag(), ""}}}};

// Whether `condition(marks)` holds at the end of recovery, in some run with two crashes.
template <class Condition>
bool recovery_can_find(Condition condition) {
  const sim::Experiment experiment = sim::Experiment("primary").with({{"my_marker", "on"},
                                                                      {"crashes", "2"},
                                                                      {"crash_kind", "process"},
                                                                      {"workload", ""},
                                                                      {"walsenders", "0"},
                                                                      {"wal_writer", "off"},
                                                                      {"segment_pages", "2"},
                                                                      {"wal_buffers", "2"},
                                                                      {"insertion_locks", "1"}});
  const std::string found = verdict(experiment, [condition](sim::System& system) {
    const sim::GoalId goal = system.add_goal("found");
    system.on<fact::WalResumed>(
        [&marks = *system.find<Marks>(), condition, goal](const fact::WalResumed& /*resumed*/) {
          if (condition(marks)) sim::reach(goal);
        });
  });
  EXPECT_TRUE(found == "holds" || found == "vacuous") << found;
  return found == "holds";
}

TEST(Extensions, ACrashResetsTheirCellsAndNoneOfTheirProcessesRunsDuringRecovery) {
  EXPECT_FALSE(recovery_can_find([](const Marks& marks) { return marks.in_memory.get(); }));
}

TEST(Extensions, ACellCanBeKeptThroughCrashes) {
  EXPECT_TRUE(recovery_can_find([](const Marks& marks) { return marks.on_disk.get(); }));
}

TEST(Extensions, TheirProcessesStartAgainAfterRecovery) {
  EXPECT_TRUE(recovery_can_find([](const Marks& marks) { return marks.starts.get() == 2; }));
}

}  // namespace
}  // namespace walsim::model
