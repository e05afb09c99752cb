// `walsim review` without a build. The C in these diffs is made up.
#include <filesystem>

#include "real/diff/diff.hpp"
#include "sim/base/text.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

const std::string kHeader = "--- a/src/backend/x.c\n+++ b/src/backend/x.c\n";

const std::string kMail =
    "From 0123 Mon Sep 17 00:00:00 2001\nSubject: [PATCH 1/2] Try\n\n--- is no header\n---\n x.c | "
    "3 +-\n\n"
    "diff --git a/src/backend/x.c b/src/backend/x.c\n" +
    kHeader +
    "@@ -10,4 +10,5 @@ XLogWrite(int a)\n \tone();\n-\ttwo();\n+\tthree();\n+\tfour();\n \n "
    "\tfive();\n"
    "@@ -40,7 +41,7 @@ XLogFlush(int a)\n }\n \n /*\n- * Old words.\n+ * New words.\n  */\n static "
    "void\n Untouched(void)\n"
    "@@ -60,5 +61,11 @@ Untouched(void)\n \n static int counter;\n \n+static "
    "void\n+Newcomer(void)\n+{\n+\tsix();\n+}\n+\n void\n Last(void)\n"
    "-- \n2.47.3\n\n";

Words functions_in(const std::string& text) {
  real::Diff diff;
  diff.add(text);
  return diff.files.at(0).functions;
}

class Review : public ProgramTest {
 protected:
  [[nodiscard]] std::string functions_of(const Words& diffs) const {
    Words arguments = {"review", "--json"};
    arguments.insert(arguments.end(), diffs.begin(), diffs.end());
    const Result result = walsim(arguments);
    EXPECT_EQ(result.code, 3) << result.err;
    Words names;
    for (const sim::JsonNode& function : result.json().at(0)["functions"].elements())
      names.push_back(function["name"].text() + "=" + function["modelled"].dump());
    return sim::join(names, " ");
  }
};

TEST(Diffs, NameOnlyTheFunctionsWhoseCodeChanges) {
  EXPECT_EQ(functions_in(kMail), (Words{"XLogWrite", "Newcomer"}));
  EXPECT_EQ(functions_in(kHeader + "@@ -9,3 +9,3 @@ Before(void)\n \n-int a;\n+long a;\n \n"),
            Words{});
  EXPECT_EQ(functions_in(kHeader + "@@ -9,4 +8,0 @@ Before(void)\n-Gone(void)\n-{\n-\ta();\n-}\n"),
            Words{"Gone"});
  EXPECT_EQ(
      functions_in(kHeader + "@@ -9,3 +9,3 @@ F(void)\n retry:\n-\t*a = 1;\n+\t*a = 2;\n #endif\n"),
      Words{"F"});
}

TEST(Diffs, TellCodeFromComments) {
  for (const char* line : {"\t*--p = c;", "\t/* why */ call();", "\t*p = 1;"})
    EXPECT_EQ(functions_in(kHeader + "@@ -9,0 +10 @@ F(void)\n+" + line + "\n"), Words{"F"})
        << line;
  for (const char* line : {"\t/* why */", "\t * why", "\t *------", "\t */"})
    EXPECT_EQ(functions_in(kHeader + "@@ -9,0 +10 @@ F(void)\n+" + line + "\n"), Words{}) << line;
}

TEST(Diffs, AreTakenAsMailersAndTerminalsLeaveThem) {
  const Words expected = functions_in(kMail);
  std::string trimmed = kMail;
  while (trimmed.find("\n \n") != std::string::npos) trimmed = replaced(trimmed, "\n \n", "\n\n");
  EXPECT_EQ(functions_in(trimmed), expected);
  EXPECT_EQ(functions_in(replaced(kMail, "+\tthree();", "\033[32m+\033[m\tthree();\033[m")),
            expected);
  EXPECT_EQ(functions_in(
                replaced(kMail, "+++ b/src/backend/x.c", "+++ new/pg/src/backend/x.c\t2026-01-01")),
            expected);
}

TEST(Diffs, OfASeriesMoveEachOthersLines) {
  real::Diff diff;
  diff.add(kMail);
  diff.add(kHeader +
           "@@ -2,0 +3,2 @@ Top(void)\n+\tzero();\n+\tzero();\n@@ -10,3 +12,2 @@ XLogWrite(int "
           "a)\n \tone();\n-\tthree();\n \tfour();\n");
  std::vector<real::LineNumber> added;
  for (const auto& [number, line] : diff.files.at(0).lines) {
    if (line.is_added && line.text.starts_with('\t')) added.push_back(number);
  }
  EXPECT_EQ(added, (std::vector<real::LineNumber>{3, 4, 13, 68}));
  EXPECT_EQ(diff.files.at(0).lines.at(13).text, "\tfour();");
}

TEST_F(Review, ADiffAloneLeadsToItsFunctionsAndIsNoPass) {
  std::filesystem::create_directories(path("series"));
  write("series/0000-cover-letter.patch", "Subject: [PATCH v2 0/2] Words\n\nOnly words.\n\n");
  write("series/0001.patch", kMail);
  write(
      "series/0002.patch",
      "--- a/src/bin/y.c\r\n+++ b/src/bin/y.c\r\n@@ -5 +5 @@ WALRead(void)\r\n-\ta();\r\n+\tb();");
  EXPECT_EQ(functions_of({"series"}), "XLogWrite=true Newcomer=false WALRead=false");
  EXPECT_TRUE(
      says(walsim({"review", "series/0001.patch"}).out,
           {"0001.patch: incomplete", "XLogWrite, reached by", "Not in the model: Newcomer",
            "$ walsim new my-patch XLogWrite", "Not searched:", "--pg-config", "walsim 0."}));
}

TEST_F(Review, TheSourceNamesAFunctionThatTheDiffDoesNot) {
  write("a.diff", kHeader + "@@ -6,2 +6,2 @@ retry:\n \ta();\n-\tb();\n+\tc();\n");
  EXPECT_TRUE(says(walsim({"review", "a.diff"}).out, {"the function of 1 hunk", "--source"}));
  std::filesystem::create_directories(path("pg/src/backend"));
  write("pg/src/backend/x.c", "void\nXLogFlush(void)\n{\nretry:\n\ta();\n\tb();\n}\n");
  EXPECT_EQ(functions_of({"a.diff", "--source=pg"}), "XLogFlush=true");
}

TEST_F(Review, RefusesWhatIsNoDiff) {
  const auto expect = [&](const std::string& text, const char* cause) {
    write("x", text);
    expect_refusal({"review", "x"}, cause);
  };
  expect("wal_buffers = 4MB\n", "x: this is not a diff");
  expect("*** a.c\n--- b.c\n***************\n", "context diff");
  expect(kMail.substr(0, kMail.find("+\tfour")), "cut short");
  expect(replaced(kMail, "three();", "three\n();"), "line 15");
  expect_refusal({"review"}, "needs a diff");
  expect_refusal({"review", "--set=read_pth=v4"}, "read_path");
  expect_refusal({"review", "--set=read_path=v5"}, "v5");
  expect_refusal({"review", "--set=read_path=v4,v7"}, "one value");
  expect_refusal({"review", "--set=read_path=v4", "--baseline=x"}, "--pg-config");
}

TEST_F(Review, BlamesAPatchOnlyForWhatItBreaks) {
  const Result v4 = walsim({"review", "--set=read_path=v4"});
  EXPECT_EQ(v4.code, 1);
  EXPECT_TRUE(
      says(v4.out, {"no-stale-fd is violated in stale-fd", "unexpected pageaddr",
                    "Without the patch: holds", "$ walsim replay stale-fd.trace.json",
                    "Fails without the patch too", "no-lost-wakeup in cascade", "Searched:"}));
  const std::vector<std::string_view> lines = sim::split(v4.out, "\n");
  EXPECT_LE(lines.size(), 40U);
  for (const std::string_view line : lines) EXPECT_LE(line.size(), 72U) << line;
  EXPECT_EQ(walsim({"replay", "stale-fd.trace.json"}).code, 1);

  const Result v7 = walsim({"review", "--set=read_path=v7", "--json"});
  EXPECT_EQ(v7.code, 0);
  EXPECT_TRUE(says(v7.out, {R"("fails_anyway": true)"}));
}

TEST_F(Review, APatchThatNothingRunsOrThatIsCutShortIsNoPass) {
  const Result idle = walsim({"review", "--set=read_path=head"});
  EXPECT_EQ(idle.code, 4) << idle.out;
  EXPECT_EQ(walsim({"review", "--set=read_path=v7", "--max-time=1ms"}).code, 3);

  write("broken.conf",
        "memory_model = tso\nwithout_barrier = 'ResetLatch: after clearing is_set'\n");
  EXPECT_EQ(walsim({"review", "--set=work_items=1"}).code, 0);
  EXPECT_EQ(walsim({"review", "--set=work_items=1", "--conf=broken.conf"}).code, 4);
  write("a.patch", kMail);
  expect_refusal({"review", "a.patch", "--set=work_items=1"}, "needs a patch of the model");
}

}  // namespace
}  // namespace walsim::test
