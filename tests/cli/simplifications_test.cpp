// Searches that lose behaviour or add states say so, and never hide what is being checked.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Simplifications : public ProgramTest {
 protected:
  static Words reads(const Words& more) {
    Words arguments{"check", "stale-fd", "--set", "read_path=v7", "--set", "wal_writer=off"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  [[nodiscard]] bool polls(const Words& more) const {
    const Result result = walsim(reads(more));
    EXPECT_LE(result.code, 1) << result.err;
    return says(result.out, {"bounds:", "(walsenders_poll)"});
  }
};

TEST_F(Simplifications, AutoPollsOnlyWhereThatPaysAndHidesNothing) {
  EXPECT_TRUE(polls({"--set", "walsenders=2"}));
  EXPECT_FALSE(polls({}));
  EXPECT_FALSE(polls({"--set", "walsenders=2", "--set", "wakeup=cv-recheck"}));
  const Result result = walsim(reads({"--set", "walsenders=2", "--property", "no-lost-wakeup"}));
  EXPECT_TRUE(says(result.out, {"no-lost-wakeup is violated"}));
}

TEST_F(Simplifications, RandomRunsDoWithoutThemUnlessTold) {
  const Words fuzz{"fuzz", "stale-fd", "--set", "walsenders=2", "--runs", "20", "--set"};
  for (const std::string value : {"auto", "on"}) {
    Words arguments = fuzz;
    arguments.push_back("walsenders_poll=" + value);
    EXPECT_EQ(static_cast<bool>(says(walsim(arguments).out, {"(walsenders_poll)"})), value == "on");
  }
}

TEST_F(Simplifications, AreRefusedWhereTheyAreUnsound) {
  for (const std::string name : {"walsenders_poll", "coarse_writers"}) {
    const std::string on = name + "=on";
    for (const std::string property : {"no-lost-wakeup", "bounded-wakeup", "comes-to-rest"}) {
      expect_refusal(reads({"--set", on, "--property", property}),
                     "is unsound with the property " + property);
    }
    expect_refusal(reads({"--set", on, "--set", "wakeup=scan"}), "is unsound with the replacement");
    expect_refusal(reads({"--set", on, "--set", "memory_model=tso"}), "the memory model tso");
  }
  expect_refusal(reads({"--set", "coarse_writers=on", "--set", "crashes=1"}), "with a crash");
  expect_refusal(reads({"--set", "coarse_writers=on", "--set", "invalidate_xlblocks=off"}),
                 "invalidate xlblocks");
}

TEST_F(Simplifications, TheStaleDescriptorIsFoundWithBoth) {
  const Result result =
      walsim({"check", "stale-fd", "--set", "read_path=v4", "--set", "walsenders_poll=on", "--set",
              "coarse_writers=on", "--out", "found.json"});
  EXPECT_TRUE(says(result.out, {"no-stale-fd is violated"}));
  EXPECT_EQ(walsim({"replay", "found.json"}).code, 1);
}

TEST_F(Simplifications, ACountThatMayBeTooHighSaysSo) {
  const Words large{"check", "stale-fd",    "--set", "read_path=v7",
                    "--set", "inserters=2", "--set", "walsenders=2"};
  EXPECT_TRUE(says(walsim(large).out, {"holds in all of at most"}));
  EXPECT_TRUE(says(walsim(reads({"--json"})).out, {R"("states_exact": true)"}));
}

}  // namespace
}  // namespace walsim::test
