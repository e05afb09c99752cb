// Each property fails on a server that breaks it. The faults are a few bytes changed at the start
// of a function, in a copy of Debian's program.
#include <fstream>

#include "real/platform/cluster.hpp"
#include "real/platform/platform.hpp"
#include "real/run/cluster_run.hpp"
#include "sim/native/executable.hpp"
#include "sim/schedule/random_run.hpp"
#include "tests/real_server/scheduled.hpp"

namespace walsim::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;
using sim::native::Site;

const std::string kReturnTrue = "\xB8\x01\0\0\0\xC3"s;
const std::string kReturnZero = "\x31\xC0\xC3";
const std::string kIllegalInstruction = "\x0F\x0B";
const std::string kTerminateSelf =
    "\xB8\x27\0\0\0\x0F\x05\x89\xC7\xBE\x0F\0\0\0\xB8\x3E\0\0\0\x0F\x05\xC3"s;
const std::string kLowerSecondArgumentFrom34 = "\x48\x83\xFE\x22\x72\x03\x48\xFF\xCE";

class BrokenServer : public Scheduled {
 protected:
  // The programs find the rest from where they are.
  std::string find_server() override {
    const fs::path original = fs::canonical(debians_server()).parent_path();
    const fs::path copy =
        path("copy") / original.lexically_relative(fs::canonical(WALSIM_DEBIAN_POSTGRES));
    fs::create_directories(copy);
    fs::copy(original, copy);
    fs::create_directory_symlink(original / "../lib", copy / "../lib");
    fs::create_directory_symlink(WALSIM_DEBIAN_POSTGRES "/usr/share", path("copy/usr/share"));
    program_ = copy / "postgres";
    cache_ = path("cache");
    return copy / "pg_config";
  }

  [[nodiscard]] Site start_of(const char* function) const {
    return sim::native::Executable(program_).function(function).value();
  }

  void overwrite(Site site, const std::string& code) const {
    std::fstream(program_, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(site))
        << code;
  }

  // The function's own first instructions move, with `code`, to where a function is that no run
  // calls.
  void prepend(const char* function, const std::string& code) const {
    const auto jump = [](Site from, Site to) {
      const auto distance =
          std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(to - (from + 5)));
      return "\xE9" + std::string(distance.begin(), distance.end());
    };
    const Site start = start_of(function);
    const Site spare = start_of("pg_backup_stop");
    const std::string body = contents(program_).substr(static_cast<std::size_t>(start), 32);
    std::size_t moved = 0;
    while (moved < jump(start, spare).size())
      moved += sim::native::decode(body.substr(moved)).value().size;
    overwrite(spare,
              code + body.substr(0, moved) + jump(spare + code.size() + moved, start + moved));
    overwrite(start, jump(start, spare));
  }

  // Nothing is left to shrink, which would take most of the time.
  void expect_violation(const std::string& property, const Words& arguments,
                        const Words& words) const {
    Words fixed = kSmall + Words{"--runs=5", "--set=replies=on", "--set=wal_sync_method=fsync"};
    for (const char* name :
         {"commit_delay", "wal_writer_delay", "wal_writer_flush_after", "wal_recycle"}) {
      fixed.push_back("--set="s + name + "=");
    }
    const sim::JsonNode result = verdict(1, fixed + Words{"--set=wal_buffers=4"} + arguments);
    EXPECT_EQ(result["property"].text(), property);
    EXPECT_TRUE(says(result["message"].text(), words));
    EXPECT_FALSE(says(result["message"].text(), {"known bug"}));
    const Result again = on_server({"replay", result["trace"].text()});
    EXPECT_EQ(again.code, 1) << again.out << again.err;
  }

  // One run, with no shrinking: each try at a hang takes minutes of virtual time.
  void expect_in_one_run(const std::string& property, sim::Changes changes, const Words& words) {
    changes.emplace_back("walsenders", "0");
    sim::Experiment experiment = sim::Experiment(real::kRealModel).with(changes);
    experiment.properties = {property};
    const real::Server server(real::find_postgres(pg_config_, real::kOldestMajorToSchedule));
    const real::Setup setup(experiment);
    if (cluster_.empty()) cluster_ = real::make_cluster(server, setup.geometry);
    real::ClusterRun run(server, cluster_, setup);
    sim::run_randomly(run, {.seed = 1}, 1'000'000);
    ASSERT_TRUE(run.violation());
    EXPECT_TRUE(says(run.violation()->message, words));
    EXPECT_FALSE(says(run.violation()->message, {"known bug"}));
  }

  sim::native::FolderImage cluster_;
  std::string program_;
};

TEST_F(BrokenServer, ThatWakesNobodyLosesAWakeupWithItsDelay) {
  overwrite(start_of("WalSndWakeup"), kReturnTrue);
  expect_violation("no-lost-wakeup", {"--set=workload=commit:100", "--out=lost.json"},
                   {"sleeps although", "comes", " s later"});

  pg_config_ = debians_server();
  cache_ = WALSIM_TEST_CACHE;
  const Result mended = on_server({"replay", "lost.json"});
  EXPECT_EQ(mended.code, 0);
  EXPECT_TRUE(says(mended.err, {"This is another, and it is followed as far as it applies"}));
}

TEST_F(BrokenServer, ThatNeverSyncsSendsTooEarly) {
  overwrite(start_of("pg_fsync_no_writethrough"), kReturnZero);
  for (const char* sender : {"--set=sender=physical", "--set=sender=logical"}) {
    expect_violation("sent-is-flushed", {sender, "--set=workload=commit:100"},
                     {"before it is flushed"});
  }
}

TEST_F(BrokenServer, ThatSkipsItsReadsSendsWrongBytes) {
  overwrite(start_of("WALRead"), kReturnTrue);
  expect_violation("read-returns-written-bytes",
                   {"--set=sender=physical", "--set=readers=0", "--set=workload=commit:100kB"},
                   {"these are not the bytes that were written"});
}

TEST_F(BrokenServer, ThatClosesNothingLeaks) {
  overwrite(start_of("wal_segment_close"), kReturnTrue);
  expect_violation("no-fd-leak", {"--set=workload=commit:100"},
                   {"descriptors for reading still open on 00000001"});
}

TEST_F(BrokenServer, ThatOpensTheSegmentBeforeIsCaughtAtTheRead) {
  prepend("wal_segment_open", kLowerSecondArgumentFrom34);
  const Words arguments = {"--set=walsenders=0", "--set=workload=commit:3MB",
                           "--set=max_wal_size=1GB", "--set=wal_buffers=512"};
  expect_violation("no-stale-fd", arguments, {"reads", "through a descriptor opened on 00000001"});
  expect_violation("no-unexpected-pageaddr", arguments + Words{"--property=no-unexpected-pageaddr"},
                   {"unexpected pageaddr"});
  expect_violation("retained-wal-is-readable",
                   arguments + Words{"--property=retained-wal-is-readable"},
                   {"although its slot retains"});
}

TEST_F(BrokenServer, ThatCrashesOrHangsIsToldWhere) {
  overwrite(start_of("pg_switch_wal"), kIllegalInstruction);
  overwrite(start_of("ConditionVariableBroadcast"), kReturnTrue);
  expect_violation("no-panic", {"--set=workload=switch"},
                   {"inserter1 dies of SIGILL in pg_switch_wal"});
  expect_violation("no-deadlock", {"--set=workload=checkpoint", "--property=no-deadlock"},
                   {"inserter1 is stuck at checkpoint, in"});
  EXPECT_EQ(verdict(3, kSmall + Words{"--runs=2", "--set=workload=switch",
                                      "--property=no-fd-leak"})["verdict"]
                .text(),
            "incomplete");
}

TEST_F(BrokenServer, ThatWaitsForNoStandbyLosesACommitInAFailover) {
  scenario_ = "real-standby";
  overwrite(start_of("SyncRepWaitForLSN"), kReturnZero);
  expect_violation("ack-implies-durable",
                   kPlainCluster + Words{"--set=standbys=1", "--set=synchronous_standby=on",
                                         "--set=workload=cut@1 commit:100 failover@1"},
                   {"standby1 lacks the row of inserter1's commit:"});
}

TEST_F(BrokenServer, ThatIgnoresSlotsLosesThemAndItsStandby) {
  overwrite(start_of("ReplicationSlotsComputeRequiredLSN"), kReturnZero);
  expect_in_one_run("slot-retains-wal",
                    {{"workload", "slot:physical switch commit:100 checkpoint"}},
                    {"the slot inserter1 of the primary"});
  expect_in_one_run("standby-catches-up",
                    {{"standbys", "1"},
                     {"standby_slot", "on"},
                     {"workload", "cut@1 switch commit:100 checkpoint"}},
                    {"standby1 has replayed up to"});
}

TEST_F(BrokenServer, ThatNeverSyncsLeavesItsStandbyAhead) {
  overwrite(start_of("pg_fdatasync"), kReturnZero);
  expect_in_one_run("standby-is-prefix-of-primary",
                    {{"standbys", "1"}, {"workload", "commit:100 pause power"}}, {"other WAL at"});
}

TEST_F(BrokenServer, ThatMishandlesWalsendersAtAStopHangsOrDeliversTooLittle) {
  const sim::Changes changes = {{"standbys", "1"}, {"workload", "pause stop:fast"}};
  overwrite(start_of("HandleWalSndInitStopping"), kTerminateSelf);
  expect_in_one_run("shutdown-delivers", changes, {"the walsender for standby1 has ended"});
  overwrite(start_of("HandleWalSndInitStopping"), kReturnZero);
  expect_in_one_run("shutdown-terminates", changes,
                    {"the fast stop of the primary has not ended", "WalSndWaitStopping"});
}

TEST_F(BrokenServer, IsBlamedByAReviewOnlyForWhatItsBaselineLacks) {
  overwrite(start_of("WalSndWakeup"), kReturnTrue);
  write("a.diff",
        "--- a/src/backend/x.c\n+++ b/src/backend/x.c\n@@ -5 +5 @@ "
        "WalSndWakeup(void)\n-\ta();\n+\tb();\n");
  const Words review = Words{"review",
                             "a.diff",
                             "--baseline",
                             debians_server(),
                             "--max-time=4",
                             "--set=workload=commit:100",
                             "--set=wal_sync_method=fsync"} +
                       kSmall;
  const Result result = on_server(review);
  EXPECT_EQ(result.code, 1) << result.err;
  EXPECT_TRUE(
      says(result.out,
           {"no-lost-wakeup is violated in real-stream", "On the baseline", "nothing found",
            "1 of 1 changed function with a symbol ran: WalSndWakeup", "no debug information"}));
  EXPECT_TRUE(says(result.err, {"real-stream", "trying the same on the baseline"}));

  const Result shared = on_server(review + Words{"--set=walsenders=0", "--set=readers=0",
                                                 "--set=features=", "--set=fsync=off",
                                                 "--set=workload=commit:100 power"});
  EXPECT_NE(shared.code, 1) << shared.out << shared.err;
  EXPECT_TRUE(says(shared.out, {"Fails without the patch too", "ack-implies-durable"}));
}

}  // namespace
}  // namespace walsim::test
