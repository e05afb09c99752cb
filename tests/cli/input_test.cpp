// Arguments and scenario files as people type and save them.
#include "cli/program.hpp"
#include "model/wal/version.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Input = ProgramTest;

constexpr const char* kScenario = R"(model = "primary"
properties = ["no-stale-fd"]
[settings]
wal_buffers = 2
wal_writer = "off"
walsenders = 0
)";

TEST_F(Input, EveryBuiltInScenarioPrintsAsAFileThatMeansTheSame) {
  const std::vector<sim::JsonNode> scenarios = walsim({"list", "scenarios", "--json"}).json();
  ASSERT_GE(scenarios.size(), 5U);
  for (const sim::JsonNode& scenario : scenarios) {
    if (scenario["model"].text() == "postgres") continue;  // which `check` refuses
    write("copy.toml", walsim({"list", "scenarios", scenario["name"].text()}).out);
    const Result copy = walsim({"check", "copy.toml", "--max-time", "1us", "--json"});
    ASSERT_EQ(copy.json().size(), 1U) << copy.err;
    EXPECT_EQ(copy.json()[0]["settings"].dump(), scenario["settings"].dump());
    EXPECT_EQ(copy.json()[0]["properties"].dump(), scenario["properties"].dump());
  }
}

TEST_F(Input, ListNamesWhatThereIs) {
  EXPECT_TRUE(says(walsim({"list"}).out, {"scenarios:", "stale-fd", "properties:", "no-stale-fd",
                                          "settings:", "read_path", "bugs:", "buffer-read"}));
}

TEST_F(Input, AFileFromWindowsWithValuesFromPostgresqlConfIsRead) {
  write("mine.toml",
        "\xEF\xBB\xBFmodel = \"Primary\"\r\n\r\nproperties = [\"NO-STALE-FD\"]\r\n[settings]\r\n"
        "wal_buffers = 4MB\t# as on the server\r\nWAL_RECYCLE = OFF\r\nread_path = 'V7'\r\n"
        "wal_writer = false\r\nwal_writer_delay = 1 s\r\nwalsenders = 1");
  const Result result = walsim({"check", "mine.toml", "--json"});
  ASSERT_EQ(result.code, 0) << result.err;
  const sim::JsonNode settings = result.json().at(0)["settings"];
  EXPECT_EQ(result.json().at(0)["scenario"].text(), "mine");
  EXPECT_EQ(settings["wal_buffers"].dump(), "512");
  EXPECT_EQ(settings["wal_recycle"].dump(), "false");
  EXPECT_EQ(settings["read_path"].text(), "v7");
  EXPECT_EQ(settings["wal_writer_delay"].dump(), "1000");
}

TEST_F(Input, NoBreakSpacesFromAMailAreSpaces) {
  write("s.toml", replaced(kScenario, "wal_buffers = 2", "wal_buffers\u00A0=\u00A024\u00A0kB"));
  const Result result = walsim({"check", "s.toml", "--json"});
  ASSERT_EQ(result.code, 0) << result.err;
  EXPECT_EQ(result.json().at(0)["settings"]["wal_buffers"].dump(), "3");
}

TEST_F(Input, AMisspeltNameGetsASuggestion) {
  expect_refusal({"chek"}, R"(did you mean "check"?)");
  expect_refusal({"check", "stale-df"}, R"(did you mean "stale-fd"?)");
  expect_refusal({"check", "stale-fd", "--propety", "x"}, R"(did you mean "--property"?)");
  expect_refusal({"check", "stale-fd", "--property", "no-stale"}, R"(mean "no-stale-fd"?)");
  expect_refusal({"check", "stale-fd", "--set", "readpath=v4"}, R"(did you mean "read_path"?)");
  expect_refusal({"check", "stale-fd", "--set", "sender=phisical"}, R"(did you mean "physical"?)");
  expect_refusal({"bugs", "buffer-read-leaves-stale"}, R"(mean "buffer-read-leaves-stale-fd"?)");
  expect_refusal({"list", "scenarois"}, R"(did you mean "scenarios"?)");
}

TEST_F(Input, BadArgumentsAreRefusedBeforeAnyWork) {
  expect_refusal({"check"}, "SCENARIO is missing");
  expect_refusal({"check", "stale-fd", "recycle"}, "one argument too many");
  expect_refusal({"check", "stale-fd", "--set", "read_path"}, "NAME=VALUE");
  expect_refusal({"check", "stale-fd", "--set", "read_path=v4,sender=mixed"}, "its own --set");
  expect_refusal({"check", "stale-fd", "--set", "wal_buffers=2,1"}, "1 is outside the range");
  expect_refusal({"check", "stale-fd", "--threads", "0"}, "--threads: 0 is outside");
  expect_refusal({"check", "stale-fd", "--max-time", "soon"}, "--max-time:");
  expect_refusal({"check", "stale-fd", "--max-memory", "-1GB"}, "--max-memory:");
  expect_refusal({"check", "stale-fd", "--search", "dfs"}, "--search:");
  expect_refusal({"check", "stale-fd", "--property", "managers-agree"}, "does not apply");
  expect_refusal({"check", "two-phase-commit", "--bug", "buffer-read-leaves-stale-fd"},
                 "does not fit");
}

TEST_F(Input, AMistakeInAFileIsNamedWithItsLine) {
  const auto expect = [&](const std::string& from, const std::string& to, const char* cause) {
    write("s.toml", replaced(kScenario, from, to));
    expect_refusal({"check", "s.toml"}, cause);
  };
  expect("properties", "propertys", R"(s.toml:2: unknown key "propertys"; did you mean)");
  expect("no-stale-fd", "no-stale-df", "s.toml:2: unknown property");
  expect("wal_buffers = 2", "wal_buffers = 0", "s.toml:4: wal_buffers: 0 is outside");
  expect("wal_buffers = 2", "wal_buffers = [2]", "s.toml:4: wal_buffers must be a single value");
  expect("wal_buffers = 2", "wal_buffers = 2\nwal_buffers = 3", "s.toml:5:");
  expect("wal_buffers = 2", "wal_buffers = 2\nWal_Buffers = 3", "given twice");
  expect("[settings]\n", "", "put it below [settings]");
  expect("walsenders = 0", "must_happen = []", "s.toml:6: must_happen is no setting");
  expect("\"off\"", "\"off", "s.toml:5: not valid TOML");
  expect("model = \"primary\"", "", R"(s.toml: the key "model" is missing)");
  expect("model", "format = 2\nmodel", "s.toml:1: this release reads format 1");
  expect("[\"no-stale-fd\"]", "[]", "s.toml:2: there is no property to check");
}

TEST_F(Input, AllWrongLinesOfAFileAreReportedTogether) {
  write("s.toml", R"(model = "primary"
properties = ["no-stale-df", "no-panic"]
must_hapen = ["ring-full"]
[settings]
walsenders = many
read_path = "v7
wal_buffers = [2]
sendr = "physical"
inserters = 2
INSERTERS = 3
crashes = -1
)");
  const Result scenario = walsim({"check", "s.toml"});
  EXPECT_EQ(scenario.code, 2);
  EXPECT_TRUE(says(scenario.err,
                   {"8 mistakes", "s.toml:2: unknown property", "s.toml:3: unknown key",
                    "s.toml:5: walsenders", "s.toml:6: not valid TOML",
                    "s.toml:7:", "s.toml:8: unknown setting", "s.toml:10:", "s.toml:11: crashes"}));

  write("b.toml", R"(summary = "x"
scenario = "latch"
property = "no-lost-wakup"
[faulty]
memory_model = "arm"
[fixed]
memory_modle = "sc"
)");
  EXPECT_TRUE(
      says(walsim({"bugs", "b.toml"}).err, {"3 mistakes", "b.toml:3:", "b.toml:5:", "b.toml:7:"}));

  write("p.toml", "corse = 2\ndisk_write = 40\n[reads]\ncores = 0\n");
  EXPECT_TRUE(says(walsim({"measure", "reads", "--profile", "p.toml"}).err,
                   {"3 mistakes", "p.toml:1:", "p.toml:2:", "p.toml:4:"}));
}

TEST_F(Input, FilesThatAreNoScenarioOrTraceAreRefused) {
  std::string dotted = "a";
  for (int i = 0; i < 20'000; ++i) dotted += ".a";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {" \r\n", "the file is empty"},
      {std::string("\xFF\xFEm\0o\0", 6), "UTF-16"},
      {std::string("\177ELF\0\0", 6), "not UTF-8 text"},
      {"a = " + std::string(30'000, '['), "nested too deeply"},
      {dotted + " = 1", "nested too deeply"},
  };
  for (const char* command : {"check", "replay"}) {
    for (const auto& [content, cause] : cases) {
      write("file.txt", content);
      expect_refusal({command, "file.txt"}, cause);
    }
    expect_refusal({command, "missing.txt"}, "missing.txt: No such file");
    expect_refusal({command, path("")}, "Is a directory");
    expect_refusal({command, "/dev/zero"}, "too large");
  }
  write("file.txt", "# caf\xE9\nmodel = 'primary'\n");
  expect_refusal({"check", "file.txt"}, "file.txt:1:");
}

TEST_F(Input, NothingNestsInsideAString) {
  std::string prose = "Is \"it\" [so?\n";
  for (int i = 0; i < 40; ++i) prose += "It is. [{";
  for (const std::string quotes : {R"(""")", "'''"}) {
    const std::string question = "question = " + quotes + prose + "\n" + quotes + " # it's\n";
    write("s.toml", question + kScenario);
    EXPECT_EQ(walsim({"check", "s.toml"}).code, 0);
    write("s.toml", question + "a = " + std::string(40, '['));
    expect_refusal({"check", "s.toml"}, "s.toml:4: nested too deeply");
  }
}

TEST_F(Input, HelpGoesToStandardOutput) {
  EXPECT_TRUE(says(walsim({"--help"}).out, {"bugs", "check SCENARIO", "replay TRACE"}));
  EXPECT_TRUE(says(walsim({"check", "--help"}).out, {"Usage:", "--set NAME=VALUE", "--json"}));
  EXPECT_EQ(walsim({}).code, 2);
  for (const Words& words :
       {Words{"help", "check"}, {"-h", "CHECK"}, {"check", "--threads=0", "-h"}}) {
    EXPECT_EQ(walsim(words).out, walsim({"check", "--help"}).out);
  }
  expect_refusal({"help", "chek"}, R"(did you mean "check"?)");
  expect_refusal({"--json", "list"}, "name a command before --json");
}

TEST_F(Input, TheLastValueCountsAndOperandsMayFollowTwoDashes) {
  write("-s.toml", kScenario);
  EXPECT_EQ(walsim({"check", "--threads=0", "--threads=1", "--search=BFS", "--", "-s.toml"}).code,
            0);
  EXPECT_EQ(walsim({"list", "scenarios", "--", "latch"}).code, 0);
  expect_refusal({"bugs", "send-before-flush", "--", "-b.toml"}, "-b.toml: No such file");
  expect_refusal({"check", "list"}, R"(unknown scenario "list")");
  expect_refusal({"check", "latch", "list"}, R"("list" is one argument too many)");
  expect_refusal({"check", "latch", "--", "--help"}, R"("--help" is one argument too many)");
  expect_refusal({"check", "latch", "--out"}, "--out");
}

TEST_F(Input, TheVersionAndEveryVerdictNameTheCommitOfPostgres) {
  const std::string commit = "PostgreSQL " + std::string(model::kPostgresCommit);
  const std::string name = "walsim " + std::string(cli::version());
  EXPECT_EQ(walsim({"--version"}).out, name + "\n" + commit + "\n");
  for (const Words& words : {Words{"check", "latch"},
                             {"check", "latch", "--bug=latch-missing-barrier"},
                             {"fuzz", "primary", "--runs=1"},
                             {"bugs", "read-from-recycled-segment", "--max-time=1us"}}) {
    EXPECT_TRUE(says(walsim(words).out, {"version:", name, commit}));
  }
}

}  // namespace
}  // namespace walsim::test
