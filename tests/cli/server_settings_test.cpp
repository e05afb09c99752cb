// Settings by PostgreSQL's names, units and spellings.
#include "cli/input/bug.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class ServerSettings : public ProgramTest {
 protected:
  [[nodiscard]] cli::Scenario with(const std::string& lines,
                                   const std::string& model = "replication") const {
    write("s.toml", "model = '" + model + "'\nproperties = ['no-panic']\n[settings]\n" + lines);
    return cli::load_scenario(path("s.toml"));
  }

  [[nodiscard]] std::string value(const std::string& lines, const std::string& name) const {
    return sim::setting_text(with(lines).experiment.settings.entries().at(name).value);
  }

  [[nodiscard]] std::string caveats(const std::string& lines,
                                    const std::string& model = "replication") const {
    return sim::join(with(lines, model).caveats, "\n");
  }
};

TEST_F(ServerSettings, AServersLinesMakeAScenario) {
  const cli::Scenario scenario = with(R"(wal_buffers = -1
wal_segment_size = 16MB
fsync = off
wal_level = logical
synchronous_standby_names = 'ANY 1 (s1, s2)'
primary_slot_name = 's1'
archive_mode = always
max_slot_wal_keep_size = 5GB
walsenders = 0
wal_writer = off
latch = coarse
)");
  EXPECT_EQ(scenario.ignored,
            (std::set<std::string>{"fsync", "max_slot_wal_keep_size", "wal_level"}));
  EXPECT_TRUE(says(sim::join(scenario.caveats, "\n"),
                   {"fsync=off is not modelled", "archive_mode=always",
                    "max_slot_wal_keep_size=5GB", "synchronous_standby_names='ANY 1 (s1, s2)'"}));
  const Result result = walsim({"check", "s.toml", "--threads", "1", "--json"});
  ASSERT_EQ(result.code, 0) << result.err;
  const sim::JsonNode settings = result.json().at(0)["settings"];
  EXPECT_EQ(settings["wal_buffers"].dump(), "512");
  EXPECT_EQ(settings["segment_pages"].dump(), "2048");
  for (const char* name : {"synchronous_standby", "standby_slot", "archive_mode"}) {
    EXPECT_TRUE(settings[name].flag()) << name;
  }
}

TEST_F(ServerSettings, AServersDefaultsNeedNoCaveat) {
  const cli::Scenario scenario = with(R"(walsenders = 0
wal_level = replica
fsync = on
wal_sync_method = fsync
full_page_writes = on
wal_compression = off
commit_siblings = 5
checkpoint_timeout = 5min
checkpoint_completion_target = 0.9
recovery_prefetch = try
archive_mode = off
archive_command = ''
archive_timeout = 0
recovery_target_timeline = 'latest'
wal_summary_keep_time = '10d'
max_replication_slots = 10
max_slot_wal_keep_size = -1
synchronous_standby_names = ''
primary_conninfo = 'host=a,b port=5432'
hot_standby = on
wal_receiver_status_interval = 10s
)");
  EXPECT_EQ(scenario.caveats, Words{});
  EXPECT_EQ(scenario.ignored.size(), 17U);
  EXPECT_FALSE(scenario.experiment.settings.flag("synchronous_standby"));
}

TEST_F(ServerSettings, TheRingIsSizedAsOnAServerInAnyOrder) {
  EXPECT_EQ(value("wal_buffers = -1\nshared_buffers = 32MB", "wal_buffers"), "128");
  EXPECT_EQ(value("shared_buffers = 8GB\nwal_buffers = -1", "wal_buffers"), "2048");
  EXPECT_EQ(value("wal_buffers = -1\nwal_segment_size = 1MB", "wal_buffers"), "128");
  EXPECT_EQ(value("wal_buffers = -1\nsegment_pages = 2", "wal_buffers"), "8");
  EXPECT_TRUE(with("shared_buffers = 8GB\nwal_buffers = -1").ignored.empty());
  EXPECT_TRUE(with("shared_buffers = 8GB").ignored.contains("shared_buffers"));
}

TEST_F(ServerSettings, LargeSegmentsGetTheLimitsThatInitdbGivesThem) {
  EXPECT_EQ(value("wal_segment_size = 64MB", "min_wal_size"), "320");
  EXPECT_EQ(value("wal_segment_size = 1GB", "max_wal_size"), "65536");
  EXPECT_EQ(value("min_wal_size = 128MB\nwal_segment_size = 64MB", "min_wal_size"), "128");
}

TEST_F(ServerSettings, UnitsAndSpellingsAreAServers) {
  EXPECT_EQ(value("wal_segment_size = 1048576", "segment_pages"), "128");
  EXPECT_EQ(value("wal_sender_timeout = 1d", "wal_sender_timeout"), "86400000");
  EXPECT_EQ(value("wal_buffers = '0x10'", "wal_buffers"), "16");
  EXPECT_EQ(value("WAL_Recycle = f", "wal_recycle"), "off");
  EXPECT_EQ(value("max_wal_senders = auto", "max_wal_senders"), "auto");
  EXPECT_EQ(value("wal_writer_flush_after = 110kB", "wal_writer_flush_after"), "14");
  EXPECT_TRUE(says(caveats("wal_keep_size = 16kB"), {"wal_keep_size=16kB is rounded to 0"}));
}

TEST_F(ServerSettings, WhatTheModelCannotExpressIsSaid) {
  for (const std::string one : {"s1", "*", "FIRST 1 (s1)", "1 (\"a, (b)\")"}) {
    EXPECT_EQ(caveats("synchronous_standby_names = '" + one + "'"), "") << one;
  }
  EXPECT_TRUE(says(caveats("synchronous_standby_names = 'any 2 (a, b)'"), {"wait for it alone"}));
  EXPECT_TRUE(says(caveats("synchronous_standby_names = 's1'", "primary"), {"no commit waits"}));
  EXPECT_TRUE(says(caveats("archive_mode = on", "primary"), {"no archiver"}));
  EXPECT_TRUE(says(caveats("wal_level = replica"), {"logical walsenders run all the same"}));
  EXPECT_TRUE(says(caveats("commit_siblings = 5\ncommit_delay = 10"), {"commit_siblings=5"}));
  EXPECT_TRUE(says(caveats("full_page_writes = off", "shared-buffers"), {"page images"}));
}

TEST_F(ServerSettings, ALaterValueReplacesAnEarlierOneAndItsCaveat) {
  cli::Scenario scenario =
      with("fsync = off\nwal_segment_size = 1MB\nmax_slot_wal_keep_size = 1GB", "primary");
  scenario.apply({{"fsync", "on", ""}, {"segment_pages", "4", ""}, {"slot_model", "full", ""}});
  EXPECT_EQ(scenario.caveats, Words{});
  EXPECT_EQ(scenario.ignored, std::set<std::string>{"fsync"});
  EXPECT_EQ(scenario.experiment.settings.number("segment_pages"), 4);
  EXPECT_EQ(scenario.experiment.settings.number("max_slot_wal_keep_size"), 1024);
}

TEST_F(ServerSettings, SetAndBugFilesTakeThemToo) {
  const Result result =
      walsim({"check", "sync-rep", "--set", "synchronous_standby_names=ANY 1 (a, b),''", "--set",
              "wal_segment_size=32kB", "--max-time", "1us", "--json"});
  ASSERT_EQ(result.json().size(), 2U) << result.err;
  EXPECT_TRUE(result.json()[0]["settings"]["synchronous_standby"].flag());
  EXPECT_FALSE(result.json()[1]["settings"]["synchronous_standby"].flag());
  EXPECT_EQ(result.json()[1]["settings"]["segment_pages"].dump(), "4");

  write("b.toml",
        "summary = 'x'\nscenario = 'sync-rep'\nproperty = 'no-panic'\n[settings]\n"
        "wal_segment_size = 8kB\n[faulty]\nfsync = off\n");
  const cli::Bug bug = cli::load_bug(path("b.toml"));
  EXPECT_EQ(bug.scenario_with(bug.faulty).experiment.settings.number("segment_pages"), 1);
  EXPECT_EQ(bug.scenario_with(bug.faulty).caveats.size(), 1U);
}

TEST_F(ServerSettings, MistakesAreStillRefused) {
  const auto expect = [&](const std::string& setting, const std::string& cause) {
    expect_refusal({"check", "stale-fd", "--set", setting}, cause);
  };
  expect("wal_segment_sise=1MB", R"(did you mean "wal_segment_size"?)");
  expect("fsnyc=off", R"(did you mean "fsync"?)");
  expect("standby_crashes=1", "it is for the model replication");
  expect("fsync=o", "fsync: \"o\" is neither on nor off");
  expect("wal_level=logicl", R"(wal_level: unknown value "logicl"; did you mean "logical"?)");
  expect("checkpoint_timeout=5MB", "none of the units us, ms, s, min, h, d");
  expect("wal_segment_size=16", "wal_segment_size: 16 is outside the range");
  expect("wal_segment_size=20kB", "no whole number of 8kB pages");
  expect("wal_buffers=-2", "wal_buffers: -2 is outside the range");
  expect("synchronous_standby_names=ANY (a)", "synchronous_standby_names:");
  expect("synchronous_standby_names=a b", "neither a list of names");
}

}  // namespace
}  // namespace walsim::test
