// `--conf`, and the listing of settings.
#include <filesystem>

#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Conf : public ProgramTest {
 protected:
  [[nodiscard]] sim::JsonNode with(const std::string& text, Words more = {}) const {
    write("postgresql.conf", text);
    more.insert(more.begin(), {"fuzz", "primary", "--runs=1", "--json", "--conf=postgresql.conf"});
    const Result result = walsim(more);
    EXPECT_EQ(result.code, 0) << result.err;
    return result.json().at(0);
  }
};

TEST_F(Conf, IsReadByAServersRules) {
  const sim::JsonNode settings = with(
      "\xEF\xBB\xBF# caf\xE9\r\n"
      "WAL_Writer_Delay 1s\r\n"
      "wal_buffers = nonsense\r\n"
      "\twal_buffers=-1# from shared_buffers\r\n"
      "shared_buffers = '4MB'\r\n"
      "wal_segment_size = 1MB\r\n"
      "commit_delay = 010\r\n"
      "log_line_prefix = 'it''s # no \\'comment\\' '\r\n"
      "wal_recycle = 'o\\146f'")["settings"];
  EXPECT_EQ(settings["wal_writer_delay"].dump(), "1000");
  EXPECT_EQ(settings["wal_buffers"].dump(), "16");
  EXPECT_EQ(settings["segment_pages"].dump(), "128");
  EXPECT_EQ(settings["commit_delay"].dump(), "8");
  EXPECT_EQ(settings["wal_recycle"].dump(), "false");
  EXPECT_EQ(with("wal_buffers = 16kB")["settings"]["wal_buffers"].dump(), "4");
  EXPECT_EQ(with("wal_buffers = 8", {"--set=wal_buffers=5"})["settings"]["wal_buffers"].dump(),
            "5");
}

TEST_F(Conf, FollowsIncludesFromItsOwnFolder) {
  std::filesystem::create_directories(path("etc/conf.d"));
  write("etc/main.conf", "include_dir 'conf.d'\ninclude_if_exists = 'absent.conf'\n");
  write("etc/conf.d/10.conf", "commit_delay = 1\nwal_buffers = 9\n");
  write("etc/conf.d/20.conf", "commit_delay = 2\n");
  write("etc/conf.d/30.conf", "");
  write("etc/conf.d/40.conf.old", "commit_delay = 4\n");
  const sim::JsonNode settings = with("include = 'etc/main.conf'\nwal_buffers = 7\n")["settings"];
  EXPECT_EQ(settings["commit_delay"].dump(), "2");
  EXPECT_EQ(settings["wal_buffers"].dump(), "7");

  write("loop.conf", "include 'loop.conf'\n");
  expect_refusal({"check", "crash", "--conf", "loop.conf"}, "include each other");
}

TEST_F(Conf, NamesWhatItHasNoUseForOnce) {
  const std::string text =
      "work_mem = 4MB\nmy.own = 1\ncheckpoint_timeout = 5min\nwork_mem = 8MB\n";
  EXPECT_EQ(with(text)["unused"].dump(), R"(["checkpoint_timeout","my.own","work_mem"])");
  const std::string out =
      walsim({"check", "latch", "--conf=postgresql.conf", "--set=work_items=1,2"}).out;
  EXPECT_TRUE(says(out, {"no effect:", "work_mem"}));
  EXPECT_EQ(out.find("work_mem"), out.rfind("work_mem"));
}

TEST_F(Conf, AllWrongLinesAreReportedTogether) {
  write("bad.conf",
        "wal_buffers = 3 pages\nfsync = maybe\nport = 1\narchive_command = 'cp\ninclude 'gone'\n");
  const Result result = walsim({"check", "crash", "--conf", "bad.conf"});
  EXPECT_EQ(result.code, 2);
  EXPECT_TRUE(says(result.err, {"4 mistakes", "bad.conf:1", "single quotes", "bad.conf:2", "maybe",
                                "bad.conf:4", "not closed", "bad.conf:5", "No such file"}));
}

TEST_F(Conf, AnotherKindOfFileIsCalledThat) {
  for (const char* text :
       {"Dear hackers\nplease review\n", "--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-a\n+b\n"}) {
    write("other", text);
    expect_refusal({"check", "crash", "--conf", "other"}, "other: this is not a postgresql.conf");
  }
}

TEST_F(Conf, SettingsAreListedUnderTheModelsThatHeedThem) {
  const std::string models = walsim({"list", "settings", "read_path", "--json"}).out;
  EXPECT_TRUE(says(models, {R"(["primary", "replication", "standby"])"}));
  EXPECT_TRUE(says(walsim({"list", "settings"}).out,
                   {"In the model latch:", "work_items", "In the model primary, replication:",
                    "after_recovery", "workload", "In the study"}));
}

}  // namespace
}  // namespace walsim::test
