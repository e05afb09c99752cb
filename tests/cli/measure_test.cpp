// walsim measure.
#include <algorithm>

#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Measure : public ProgramTest {
 protected:
  static Words command(const std::string& study, const Words& settings, const Words& more = {}) {
    Words words = with_set_options({"measure", study, "--runs", "1"}, settings);
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  [[nodiscard]] std::vector<sim::JsonNode> rows(const std::string& study,
                                                const Words& settings) const {
    const Result result = walsim(command(study, settings, {"--json"}));
    EXPECT_EQ(result.code, 0) << result.err << result.out;
    return result.json();
  }
};

double metric(const sim::JsonNode& row, const char* name) {
  return std::stod(row["metrics"][name].dump());
}

double change(const sim::JsonNode& row) { return metric(row, "change_percent"); }

double miss(const sim::JsonNode& row) {
  return change(row) - std::stod(row["published"]["change_percent"].dump());
}

TEST_F(Measure, TheRingSparesACaughtUpWalsenderItsFileReads) {
  const auto all = rows("reads", {"read_path=head,v7,v6,v6-always"});
  ASSERT_EQ(all.size(), 4);
  EXPECT_NEAR(metric(all[0], "tps"), 2000, 200);
  EXPECT_EQ(metric(all[0], "buffer_hits"), 0);
  EXPECT_GE(metric(all[0], "file_bytes"), metric(all[0], "wal_bytes"));
  EXPECT_EQ(metric(all[1], "wal_bytes"), metric(all[0], "wal_bytes"));
  EXPECT_LT(change(all[1]), -99);
  for (const char* name : {"opens", "closes"}) {
    EXPECT_LE(metric(all[1], name), metric(all[0], name));
    EXPECT_LT(metric(all[1], name), metric(all[2], name));
    EXPECT_LT(metric(all[2], name), metric(all[3], name));
  }
  EXPECT_EQ(metric(all[3], "opens"), metric(all[3], "file_reads"));
}

TEST_F(Measure, TheSavingFallsAsLagGrows) {
  const auto all = rows("reads", {"transactions=6000", "read_path=head,v7", "lag=256kB,1MB,4MB"});
  EXPECT_LT(change(all.at(3)), change(all.at(4)) - 10);
  EXPECT_LT(change(all.at(4)), change(all.at(5)) - 10);
}

TEST_F(Measure, ALaggingConsumerCatchesUpOnceTheLoadEnds) {
  for (const auto& row :
       rows("reads", {"transactions=400", "lag=1GB", "sender=physical,logical"})) {
    EXPECT_LT(metric(row, "virtual_seconds"), 1);
  }
}

TEST_F(Measure, AsynchronousCommitSendsAPhysicalWalsenderToTheFiles) {
  const auto all =
      rows("reads", {"transactions=4000", "sender=physical", "synchronous_commit=on,off"});
  EXPECT_LT(metric(all.at(0), "file_bytes_percent"), 2);
  EXPECT_GT(metric(all.at(1), "file_bytes_percent"), 90);
  EXPECT_LT(metric(all[1], "fsyncs"), metric(all[0], "fsyncs") / 10);
}

TEST_F(Measure, CountersAgreeWithArithmetic) {
  const auto all = rows("direct-io", {"clients=1", "transactions=20", "physical_ring_reads=off",
                                      "debug_io_direct='','data,wal'"});
  for (const sim::JsonNode& row : all) {
    EXPECT_EQ(metric(row, "wal_records"), 40);
    EXPECT_EQ(metric(row, "replayed_records"), 40);
    EXPECT_EQ(metric(row, "wal_bytes"), 20 * 200);
    EXPECT_EQ(metric(row, "fsyncs"), 20);
    EXPECT_EQ(metric(row, "write_bytes"), 20 * 8192);
    EXPECT_EQ(metric(row, "opens"), 1);
    EXPECT_EQ(metric(row, "wal_buffers_full"), 0);
  }
  EXPECT_EQ(metric(all.at(0), "disk_reads"), 0);
  EXPECT_EQ(metric(all.at(1), "disk_reads"), 20);

  const auto tight = rows("reads", {"transactions=20", "transaction_size=1MB", "wal_buffers=8"});
  EXPECT_GT(metric(tight.at(0), "wal_buffers_full"), 0);
}

TEST_F(Measure, ARateLimitsThroughputHoweverLowItIs) {
  EXPECT_NEAR(metric(rows("reads", {"transactions=2000", "commit_rate=500"}).at(0), "tps"), 500,
              50);
  const auto slow = rows("reads", {"transactions=600", "clients=600", "commit_rate=1"});
  EXPECT_EQ(metric(slow.at(0), "commits"), 600);
}

TEST_F(Measure, RingReadsWinBackWhatDirectIoLoses) {
  const auto all =
      rows("direct-io", {"debug_io_direct=off,on", "physical_ring_reads=off,on", "clients=1,128"});
  ASSERT_EQ(all.size(), 8);
  for (const std::size_t direct_alone : {4U, 5U}) {
    EXPECT_EQ(all[direct_alone]["basis"].text(), "fitted");
    EXPECT_NEAR(change(all[direct_alone]), -35, 15);
  }
  for (const std::size_t with_ring : {2U, 3U, 6U, 7U}) {
    EXPECT_EQ(all[with_ring]["basis"].text(), "predicted");
    EXPECT_NEAR(miss(all[with_ring]), 0, 9);
  }
}

TEST_F(Measure, TheScanCostsASpinlockForEachSlot) {
  const auto all = rows("wakeup-cost", {"transactions=2", "wakeup=scan-on-switch,scan,cv",
                                        "max_wal_senders=100,200,300"});
  ASSERT_EQ(all.size(), 9);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(metric(all[i], "wakeup_spinlocks_per_record"), 0);
    EXPECT_EQ(metric(all[3 + i], "wakeup_spinlocks_per_record"), 100 * (i + 1));
    EXPECT_EQ(metric(all[6 + i], "wakeup_spinlocks_per_record"), 1);
    EXPECT_NEAR(miss(all[3 + i]), 0, 5);
    EXPECT_LT(change(all[6 + i]), 2);
  }
}

TEST_F(Measure, SendingEarlyPaysOnlyIfTheFlushesCanOverlap) {
  const auto all =
      rows("early-send", {"clients=1", "transactions=200", "disk_queue_depth=1",
                          "standby_host=same,other", "send_limit=flushed,inserted-guarded"});
  EXPECT_LT(change(all.at(1)), 15);
  EXPECT_GT(change(all.at(3)), 50);
  EXPECT_EQ(metric(all[3], "flush_to_send_p50_us"), 0);
  EXPECT_GT(metric(all[2], "flush_to_send_p50_us"), 0);
}

TEST_F(Measure, OnlyAPublishedCaseHasAPublishedFigure) {
  const auto expect = [&](const std::string& study, Words settings, const std::string& other) {
    settings.push_back(other);
    const auto both = rows(study, settings);
    const auto has_figure = [](const sim::JsonNode& row) {
      return row["published"].has("change_percent") || row["published"].has("words");
    };
    EXPECT_TRUE(has_figure(both.at(0))) << study;
    EXPECT_FALSE(has_figure(both.at(1))) << study;
    EXPECT_FALSE(both[1]["published"].has("tps")) << study;
    EXPECT_NE(both[1]["basis"].text(), "fitted") << study;
  };
  expect("direct-io", {"transactions=64", "clients=64"}, "wal_buffers=4MB,16kB");
  expect("direct-io", {"transactions=8", "physical_ring_reads=off"}, "transaction_size=200,100kB");
  expect("reads", {"transactions=8", "read_path=v7"}, "wal_buffers=4MB,16kB");
  expect("reads", {"transactions=8", "read_path=v7"}, "lag=0,1MB");
  expect("wakeup-cost", {"transactions=1", "wakeup=scan", "max_wal_senders=100"},
         "transaction_records=1000,2");
  expect("early-send", {"transactions=8", "send_limit=inserted-guarded"},
         "synchronous_commit=on,local");
  expect("hint-bits", {"heap_pages=2"}, "tuples_per_page=226,1");
}

TEST_F(Measure, ADiskThatWasChosenToFitPredictsNothing) {
  std::vector<std::string> bases;
  for (const auto& row : rows("early-send", {"transactions=8", "disk_queue_depth=4,1",
                                             "send_limit=flushed,inserted-guarded"})) {
    bases.push_back(row["basis"].text());
  }
  EXPECT_EQ(bases, (Words{"predicted", "predicted", "fitted", "fitted"}));
}

// The WAL writer flushes whole pages, and the rest of their last record 200 ms later.
TEST_F(Measure, AFlushInsideARecordIsNoDelayOfALogicalWalsender) {
  for (const auto& row :
       rows("reads", {"synchronous_commit=off", "commit_rate=20", "transactions=200", "clients=1",
                      "transaction_size=200,20kB", "sender=physical,logical"})) {
    EXPECT_GT(metric(row, "flush_to_send_p50_us"), 0);
    EXPECT_LT(metric(row, "flush_to_send_p99_us"), 20'000);
  }
}

TEST_F(Measure, SettingsMayHavePostgresNames) {
  const Result result =
      walsim(command("reads", {"transactions=8", "wal_segment_size=1MB,2MB", "fsync=off"},
                     {"--json", "--out", "r.csv", "--out", "r.svg"}));
  ASSERT_EQ(result.code, 0) << result.err;
  EXPECT_EQ(result.json().at(1)["settings"]["segment_pages"].dump(), "256");
  EXPECT_TRUE(says(result.err, {"no use for fsync", "fsync=off is not modelled"}));
  EXPECT_TRUE(says(read("r.csv"), {"wal_segment_size,fsync,", "reads,8,2MB,off,"}));
}

TEST_F(Measure, AnExportOnStandardOutputHasItToItself) {
  const Result result =
      walsim(command("reads", {"transactions=8"}, {"--format", "csv", "--out", "/dev/stdout"}));
  EXPECT_TRUE(result.out.starts_with("study,transactions,")) << result.out;
  EXPECT_EQ(std::count(result.out.begin(), result.out.end(), '\n'), 2);
}

TEST_F(Measure, AnIndexScanUpgradesItsLockForEachTuple) {
  const auto all = rows("hint-bits", {"heap_pages=4", "tuples_per_page=10", "scan=seq,index",
                                      "hint_lock=share-copy,share-exclusive"});
  std::vector<double> upgrades;
  std::vector<double> copies;
  for (const sim::JsonNode& row : all) {
    EXPECT_EQ(metric(row, "hints_set"), 40);
    upgrades.push_back(metric(row, "lock_upgrades"));
    copies.push_back(metric(row, "page_copies"));
  }
  EXPECT_EQ(upgrades, (std::vector<double>{0, 4, 0, 40}));
  EXPECT_EQ(copies, (std::vector<double>{8, 0, 8, 0}));
}

TEST_F(Measure, ASeedGivesTheSameNumbersOnAnyNumberOfThreads) {
  const auto metrics = [&](const char* seed, const char* threads) {
    const Result result =
        walsim(command("direct-io", {"clients=16", "transactions=300"},
                       {"--runs=3", "--seed", seed, "--threads", threads, "--json"}));
    const sim::JsonNode row = result.json().at(0);
    const auto range = row["spread"]["tps"].elements();
    EXPECT_LT(std::stod(range.at(0).dump()), metric(row, "tps"));
    EXPECT_GT(std::stod(range.at(1).dump()), metric(row, "tps"));
    return row["metrics"].dump();
  };
  const std::string first = metrics("5", "1");
  EXPECT_EQ(metrics("5", "3"), first);
  EXPECT_NE(metrics("6", "1"), first);
}

TEST_F(Measure, ARunThatDoesNotFinishHasNoFigures) {
  const auto unfinished = [&](const Words& settings, const Words& more, int code) {
    const Result result = walsim(command("reads", settings, more));
    EXPECT_EQ(result.code, code);
    EXPECT_EQ(result.json().at(0)["metrics"].dump(), "{}");
    return result.json().at(0)["error"].text();
  };
  EXPECT_TRUE(says(unfinished({"read_path=v4", "segment_pages=128"}, {"--json"}, 1),
                   {"walsender: could not find record", "unexpected pageaddr"}));
  EXPECT_TRUE(says(
      unfinished({"transactions=4", "synchronous_commit=off", "wal_writer=off"}, {"--json"}, 1),
      {"stuck"}));
  EXPECT_TRUE(says(unfinished({"transactions=1000000000"}, {"--json", "--max-time", "50ms"}, 3),
                   {"time budget"}));
}

TEST_F(Measure, AProfileReplacesCostsAndSetReplacesThose) {
  const auto tps = [&](const Words& more) {
    Words words = command("direct-io", {"clients=1", "transactions=50"}, more);
    words.emplace_back("--json");
    return metric(walsim(words).json().at(0), "tps");
  };
  write("copy.toml", walsim({"list", "profiles", "default"}).out);
  write("slow.toml", "Disk_Write = 1.5 ms\n[reads]\ndisk_write = 0\n");
  write("own.toml", "disk_write = 0\n[direct-io]\ndisk_write = '1500us'\n");
  EXPECT_EQ(tps({"--profile", "copy.toml"}), tps({}));
  EXPECT_NEAR(tps({"--profile", "slow.toml"}), 1 / 0.0032, 20);
  EXPECT_EQ(tps({"--profile", "own.toml"}), tps({"--profile", "slow.toml"}));
  EXPECT_EQ(tps({"--profile", "slow.toml", "--set", "disk_write=380us"}), tps({}));
}

TEST_F(Measure, BadInputIsRefusedWithItsPlace) {
  const auto refuse_profile = [&](const std::string& text, const std::string& cause) {
    write("p.toml", text);
    expect_refusal({"measure", "reads", "--profile", "p.toml"}, cause);
  };
  refuse_profile("cores = 2\ndisk_reed = '1ms'", "p.toml:2: unknown key \"disk_reed\"");
  refuse_profile("disk_read = 100", "p.toml:1: disk_read: \"100\" is not a time");
  refuse_profile("disk_read = '-1us'", "outside the range");
  refuse_profile("disk_read = '0.5ns'", "no whole number");
  refuse_profile("[hint-bits]\ncores = 0", "p.toml:2: cores");
  refuse_profile("clients = 8", "unknown key \"clients\"");
  expect_refusal({"measure", "raeds"}, "unknown study");
  expect_refusal(command("reads", {"short_io=on"}), "short_io is for check and fuzz");
  expect_refusal(command("reads", {"inserters=3"}), "inserters is for check and fuzz");
  expect_refusal(command("reads", {"clients=4,5", "transactions=4"}), "each of 5 clients");
  expect_refusal(command("reads", {"memory_access=0"}), "at least 1ns");
  expect_refusal(command("direct-io", {"lag=1MB"}), "there are none");
  expect_refusal(command("reads", {}, {"--out", "chart.png"}), ".svg, .csv or .json");
}

TEST_F(Measure, ExportsHoldThePublishedFiguresToo) {
  const Words words = command(
      "wakeup-cost", {"transactions=1", "wakeup=scan-on-switch,scan", "max_wal_senders=100,300"},
      {"--out", "w.svg", "--out", "w.csv"});
  const Result result = walsim(words);
  ASSERT_EQ(result.code, 0) << result.err;
  EXPECT_TRUE(says(result.out, {"published", "miss", "+5.6%", "fitted", "Wrote w.svg"}));
  EXPECT_TRUE(
      says(read("w.svg"), {"<svg", "class=\"published\"", "wakeup=scan (fitted)", "</svg>"}));
  const std::string csv = read("w.csv");
  EXPECT_TRUE(says(csv, {"study,transactions,wakeup,max_wal_senders,", "tps,tps_min,tps_max",
                         "wakeup-cost,1,scan,300,", ",23.65,fitted,"}));
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 5);
  expect_refusal(words, "w.svg exists");
}

}  // namespace
}  // namespace walsim::test
