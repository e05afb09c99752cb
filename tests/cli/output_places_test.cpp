// Files that go to a descriptor, or have nowhere to go.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class OutputPlaces : public ProgramTest {
 protected:
  // In the script, $0 is the program.
  [[nodiscard]] Result shell(const std::string& script) const {
    return finish(start({"/bin/sh", "-c", script, program_path()}));
  }

  // Not even root can make a file in /proc.
  [[nodiscard]] Result with_no_place(const std::string& arguments,
                                     const std::string& temporary = "/proc") const {
    return shell("cd /proc && TMPDIR=" + temporary + " exec \"$0\" " + arguments);
  }
};

TEST_F(OutputPlaces, AVerdictNeedsNoPlaceForItsTrace) {
  for (const std::string command : {"check", "fuzz"}) {
    for (const std::string temporary : {"/proc", "/no/such/folder"}) {
      const Result result =
          with_no_place(command + " latch --bug latch-missing-barrier --json", temporary);
      ASSERT_EQ(result.code, 1) << result.err;
      EXPECT_EQ(result.json().at(0)["verdict"].text(), "violated");
      EXPECT_TRUE(says(result.out, {R"("trace": null)"}));
      EXPECT_NE(result.json().at(0)["steps"].dump(), "null");
      EXPECT_TRUE(says(result.err, {"cannot write", "not saved"}));
    }
  }
}

TEST_F(OutputPlaces, NorDoBugsAndBarriers) {
  const Result bugs = with_no_place("bugs latch-missing-barrier");
  EXPECT_EQ(bugs.code, 0);
  EXPECT_TRUE(says(bugs.out, {"no-lost-wakeup is violated", "With the fix", "holds"}));
  const Result barriers = with_no_place("check latch --barriers");
  EXPECT_EQ(barriers.code, 0);
  EXPECT_TRUE(says(barriers.out, {"ResetLatch: after clearing is_set", "needed"}));
}

TEST_F(OutputPlaces, NorDoesAWorstCase) {
  const Result result = with_no_place("check wakeup --set wakeup=cv-recheck --set walsenders=1");
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.out, {"holds", "bounded-wakeup: at most"}));
  EXPECT_TRUE(says(result.err, {"not saved"}));
}

TEST_F(OutputPlaces, ATraceOnStandardOutputCanBeReplayed) {
  const std::string check = "\"$0\" check latch --bug latch-missing-barrier --out ";
  for (const std::string way : {"/dev/stdout > t", "/dev/stdout --force > t", "/dev/fd/1 > t",
                                "/dev/stdout | cat > t", "/dev/fd/3 3> t >&2"}) {
    EXPECT_TRUE(says(shell(check + way).err, {"no-lost-wakeup is violated"})) << way;
    EXPECT_EQ(files(), Words{"t"}) << way;
    EXPECT_EQ(walsim({"replay", "t"}).code, 1) << way;
  }
}

TEST_F(OutputPlaces, AnExportOnStandardOutputIsAppended) {
  ASSERT_EQ(walsim({"check", "latch", "--bug", "latch-missing-barrier", "--out", "t"}).code, 1);
  ASSERT_EQ(walsim({"replay", "t", "--format", "dot", "--out", "t.dot"}).code, 1);
  write("log", "earlier\n");
  EXPECT_EQ(shell("\"$0\" replay t --format dot --out /dev/stdout >> log").code, 1);
  EXPECT_EQ(read("log"), "earlier\n" + read("t.dot"));
}

}  // namespace
}  // namespace walsim::test
