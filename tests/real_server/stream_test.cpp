// `fuzz real-stream` on Debian's PostgreSQL as it comes.
#include <csignal>
#include <fstream>

#include "tests/real_server/scheduled.hpp"

namespace walsim::test {
namespace {

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::ifstream list("/proc/" + std::to_string(parent) + "/task/" + std::to_string(parent) +
                     "/children");
  for (pid_t child = 0; list >> child;) children.push_back(child);
  return children;
}

std::vector<pid_t> descendants_of(pid_t parent) {
  std::vector<pid_t> all = children_of(parent);
  for (std::size_t i = 0; i < all.size(); ++i)
    std::ranges::copy(children_of(all[i]), back_inserter(all));
  return all;
}

bool is_running(pid_t process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
  return !status.empty() && status.find(") Z ") == std::string::npos;
}

TEST_F(Scheduled, StockPassesWithOneDigestOnAnyThreadsAndEveryEventHappens) {
  const sim::JsonNode two = verdict(0, {"--runs=30", "--threads=2"});
  EXPECT_EQ(two["verdict"].text(), "nothing-found");
  EXPECT_TRUE(says(two["server"]["version"].text(), {"PostgreSQL"}));
  for (const auto& [event, times] : two["coverage"]["events"].members())
    EXPECT_GT(count(times), 0) << event;
  EXPECT_FALSE(says(two["bounds"].dump(), {"did not judge"}));

  const sim::JsonNode one = verdict(0, {"--runs=30", "--threads=1"});
  for (const char* field : {"digest", "wal_digest", "known", "coverage"})
    EXPECT_EQ(one[field].dump(), two[field].dump());
  EXPECT_NE(verdict(0, {"--runs=1"})["digest"].text(),
            verdict(0, {"--runs=1", "--seed=2"})["digest"].text());
}

TEST_F(Scheduled, TheCacheOnlySavesTime) {
  const Words arguments = kSmall + Words{"--runs=2"};
  const std::string digest = verdict(0, arguments)["digest"].text();
  cache_ = path("cache");
  EXPECT_EQ(verdict(0, arguments)["digest"].text(), digest);
  EXPECT_EQ(fuzz(arguments).err, "");
  for (const auto& entry : std::filesystem::directory_iterator(path("cache/walsim")))
    resize_file(entry, 1000);
  EXPECT_EQ(verdict(0, arguments)["digest"].text(), digest);
}

TEST_F(Scheduled, RecordsEndWhereTheyAreAimed) {
  const sim::JsonNode events =
      verdict(0, kSmall + Words{"--runs=1", "--set=wal_buffers=512",
                                "--set=workload=commit:page pause commit:page-8 pause commit:page "
                                "pause commit:segment pause"})["coverage"]["events"];
  EXPECT_EQ(count(events["flush-on-page-edge"]), 2);
  EXPECT_EQ(count(events["flush-on-segment-edge"]), 1);
}

TEST_F(Scheduled, ClientsStallLeaveTimeOutAndComeBack) {
  const sim::JsonNode result = verdict(
      0,
      kSmall +
          Words{"--runs=3", "--set=wal_sender_timeout=5s",
                "--set=workload=stall:1 leave:2 pause commit:500kB sleep:20000 resume commit:100"});
  EXPECT_GE(count(result["coverage"]["events"]["client-came-back"]), 6);
}

TEST_F(Scheduled, AnySettingOfTheServerIsTakenAndTheServerJudgesIt) {
  const sim::JsonNode result = verdict(0, kSmall + Words{"--runs=2", "--set=FSync=off"});
  EXPECT_EQ(result["settings"]["fsync"].text(), "off");
  for (const auto& [setting, cause] :
       {std::pair{"fsink=off", "unrecognized configuration parameter \"fsink\""},
        {"work_mem=it's", "invalid value for parameter \"work_mem\""},
        {"listen_addresses=*", "listen_addresses cannot be set"}}) {
    const Result refused = fuzz(kSmall + Words{"--set", setting});
    EXPECT_EQ(refused.code, 2);
    EXPECT_TRUE(says(refused.err, {cause}));
  }
}

TEST_F(Scheduled, AScenarioBringsItsOwnScripts) {
  std::filesystem::create_directory(path("sub"));
  write("sub/bench.sql", "\xEF\xBB\xBF\\set n random(1, 9)\r\nINSERT INTO mine VALUES (:n);\r\n");
  write("sub/mine.toml", walsim({"list", "scenarios", "real-stream"}).out + R"toml(
    setup_sql = "CREATE TABLE mine (n int)"
    pgbench = "@bench.sql"
    sql = """
      SELECT pg_sleep(60);
      DO $$ BEGIN ASSERT (SELECT count(*) FROM mine) = 20, 'rows are missing'; END $$;
      VACUUM mine;"""
    workload = "commit:100"
  )toml");
  const Words arguments = Words{"fuzz", "sub/mine.toml", "--runs=3"} + kSmall;
  EXPECT_EQ(on_server(arguments).code, 0);
  const Result fewer = on_server(arguments + Words{"--set=pgbench_clients=1"});
  EXPECT_EQ(fewer.code, 1);
  EXPECT_TRUE(
      says(fewer.out, {"no-panic is violated", "the script sql fails: ERROR: rows are missing"}));
  const Words quoting = {"--set=sql=SELECT 'a,b', 1 = 1", "--json"};
  EXPECT_EQ(on_server(arguments + quoting).json().at(0)["settings"]["sql"].text(),
            "SELECT 'a,b', 1 = 1");
  const Result typo = on_server(arguments + Words{"--set=sql=SELEC 1"});
  EXPECT_EQ(typo.code, 2);
  EXPECT_TRUE(says(typo.err, {"sql fails", "syntax error at or near \"SELEC\""}));
}

TEST_F(Scheduled, APassNamesWhatHadNoEffect) {
  const Words one = kSmall + Words{"--runs=1", "--set=workload=commit:100"};
  const sim::JsonNode used = verdict(0, one + Words{"--set=breakpoints=XLogFlush"});
  EXPECT_EQ(used["unused"].dump(), "[]");
  EXPECT_GT(count(used["coverage"]["events"]["stopped-at-breakpoint"]), 0);
  EXPECT_EQ(
      verdict(0, one + Words{"--set=breakpoints=XLogFlash", "--set=pgbench_clients=3"})["unused"]
          .dump(),
      R"(["breakpoints","pgbench_clients"])");
}

TEST_F(Scheduled, ARunThatNeverEndsIsNoPass) {
  EXPECT_EQ(verdict(3, kSmall + Words{"--runs=2", "--max-steps=5"})["verdict"].text(),
            "incomplete");
}

TEST_F(Scheduled, NothingIsLeftHoweverItEnds) {
  ASSERT_EQ(fuzz(kSmall + Words{"--runs=1"}).code, 0);
  for (const int signal : {SIGINT, SIGKILL}) {
    const pid_t program = start_on_server(Words{"fuzz", "real-stream", "--runs=100000"} + kSmall);
    std::vector<pid_t> started;
    real::wait_until("a server", [&] { return (started = descendants_of(program)).size() > 5; });
    kill(program, signal);
    EXPECT_EQ(finish(program).code, signal == SIGINT ? 3 : -SIGKILL);
    real::wait_until("its processes to end",
                     [&] { return std::ranges::none_of(started, is_running); });
    EXPECT_EQ(files(), Words{});
  }
}

TEST_F(Scheduled, WhereNamespacesAreForbiddenItSaysSo) {
  // The limit is that of a namespace of the test's own.
  const Result result = finish(start(
      {"/usr/bin/unshare", "--user", "--map-root-user", "/bin/sh", "-c",
       R"(echo 0 >/proc/sys/user/max_user_namespaces && "$0" check latch >&2 && exec "$0" fuzz real-stream --pg-config "$1")",
       program_path(), pg_config_}));
  EXPECT_EQ(result.code, 2);
  EXPECT_TRUE(says(result.err, {"holds", "cannot make user, PID, mount and IPC namespaces",
                                "unprivileged user namespaces"}));
}

using RealInput = ProgramTest;

TEST_F(RealInput, WhatDoesNotFitARealServerIsRefused) {
  expect_refusal({"check", "real-stream"}, "runs a real server, whose states cannot be saved");
  expect_refusal({"fuzz", "primary", "--known", "fail"},
                 "--known is for a scenario with a real server");
  expect_refusal({"fuzz", "real-stream", "--bug", "send-before-flush"},
                 "--bug switches a fix off in the model");
  expect_refusal({"fuzz", "real-stream", "--known", "fial"}, R"(did you mean "fail"?)");
  expect_refusal({"fuzz", "real-stream", "--pg-config", "/no/such"}, "is not a program");
  const std::string scenario = walsim({"list", "scenarios", "real-stream"}).out;
  for (const auto& [line, cause] : {std::pair{"workload = 'paws'", R"(did you mean "pause"?)"},
                                    {"workload = 'stall'", "stall needs a number"},
                                    {"workload = 'switch:page'", "switch takes no size"},
                                    {"breakpoints = 'XLogWrite+12'", "is not of the form"},
                                    {"sql = '@none.sql'", "none.sql"},
                                    {"wal_segment_size = '3MB'", "must be a power of two"},
                                    {"'a b' = 1", "is not the name of a setting"}}) {
    write("bad.toml", scenario + line + "\n");
    expect_refusal({"check", "bad.toml"}, cause);
  }
  write("bad.toml", replaced(scenario, "no-panic", "checksum-valid"));
  expect_refusal({"check", "bad.toml"}, "checksum-valid does not apply to a real server");
}

}  // namespace
}  // namespace walsim::test
