// `list functions` and `new`. tests/package builds and runs the projects.
#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>

#include "cli/source/functions.hpp"
#include "sim/process/function.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Functions = ProgramTest;

// By a looser rule than the program's, so that a definition which it overlooks shows.
std::multiset<std::string> defined_below(const std::string& folder) {
  const std::regex macro(R"(SIM_\w*FUNCTION\s*\([^,]+,\s*(\w+))");
  std::multiset<std::string> names;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string text = file.is_regular_file() ? contents(file.path()) : "";
    for (std::sregex_iterator match(text.begin(), text.end(), macro), end; match != end; ++match) {
      names.insert((*match)[1]);
    }
  }
  return names;
}

TEST_F(Functions, TheTextHasEveryFunctionThatTheEngineKnowsFromModelPostgres) {
  std::multiset<std::string> parsed;
  for (const cli::FunctionText& function : cli::model_functions()) {
    parsed.insert(function.name);
    EXPECT_TRUE(function.file.ends_with(".c")) << function.name;
    EXPECT_EQ(std::ranges::count(function.body, '{'), std::ranges::count(function.body, '}'));
    EXPECT_EQ(function.body.find("SIM_FUNCTION"), std::string::npos) << function.name;
  }
  EXPECT_EQ(parsed, defined_below("model/postgres"));
  std::multiset<std::string> linked;
  for (const sim::FunctionBase* function : sim::FunctionBase::all()) {
    linked.emplace(function->name());
  }
  EXPECT_EQ(linked, defined_below("model"));
}

TEST_F(Functions, AScenarioReachesAFunctionOnlyIfNoAbstractionHidesIt) {
  const std::vector<sim::JsonNode> all = walsim({"list", "functions", "--json"}).json();
  ASSERT_EQ(all.size(), cli::model_functions().size());
  const auto field = [&](const std::string& name, const char* key) {
    return all
        .at(static_cast<std::size_t>(&cli::model_function(name) -
                                     cli::model_functions().data()))[key]
        .dump();
  };
  EXPECT_EQ(field("GetFlushRecPtr", "signature"), R"x("Lsn GetFlushRecPtr(Backend& me)")x");
  EXPECT_EQ(field("WalWriterMain", "file"), R"("src/backend/postmaster/walwriter.c")");
  EXPECT_EQ(field("CheckpointerMain", "file"), R"("src/backend/postmaster/checkpointer.c")");
  EXPECT_TRUE(says(field("XLogWrite", "scenarios"), {"stale-fd"}));
  EXPECT_TRUE(says(field("SetLatch", "scenarios"), {"wakeup"}));
  EXPECT_FALSE(says(field("SetLatch", "scenarios"), {"stale-fd"}));
  // There a patch wraps it.
  EXPECT_TRUE(says(field("wait_for_latch_or_socket", "scenarios"), {"async-commit"}));
}

TEST_F(Functions, OneIsShownWithItsCommentAndHowToCopyIt) {
  EXPECT_TRUE(says(walsim({"list", "functions", "xlogwrite"}).out,
                   {"// Needs WALWriteLock", "void XLogWrite(Backend& me,", "access/transam/xlog.c",
                    "stale-fd", "walsim new DIR XLogWrite", "random runs"}));
  expect_refusal({"list", "functions", "XLogWrit"}, R"(did you mean "XLogWrite"?)");
}

TEST_F(Functions, NewCopiesEachOnceAndSaysWhatToRun) {
  const Result result =
      walsim({"new", "--", "-a b/c", "replicationslotreservewal", "ReplicationSlotReserveWal"});
  EXPECT_EQ(result.code, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_TRUE(says(result.out, {"cmake -S './-a b/c' -B './-a b/c/build'",
                                "'./-a b/c/build'/my-walsim check slot-reserve --set my_patch="}));
  EXPECT_TRUE(says(result.out, {"Called, but not copied:", "GetRedoRecPtr"}));
  EXPECT_EQ(result.out.find("XLogWrite"), std::string::npos);
  const cli::FunctionText& function = cli::model_function("ReplicationSlotReserveWal");
  const std::string source = read("-a b/c/my_patch.cpp");
  EXPECT_TRUE(says(source, {function.comment, "my_ReplicationSlotReserveWal("}));
  EXPECT_NE(source.find(function.body), std::string::npos);
  EXPECT_EQ(source.find(function.body), source.rfind(function.body));
}

TEST_F(Functions, NewOverwritesNothingAndLeavesNothingWhenItRefuses) {
  std::filesystem::create_directory(path("full"));
  write("full/mine", "text");
  expect_refusal({"new", "full", "XLogWrite"}, "full exists, and is not an empty folder");
  expect_refusal({"new", "full/mine", "XLogWrite"}, "is not an empty folder");
  expect_refusal({"new", "full/mine/below", "XLogWrite"}, "cannot create full/mine/below");
  expect_refusal({"new", "", "XLogWrite"}, "DIR needs the name of a folder");
  expect_refusal({"new", "fresh", "XLogWrite", "XLogFlsuh"}, R"(did you mean "XLogFlush"?)");
  expect_refusal({"new", "fresh"}, "FUNCTION is missing");
  EXPECT_EQ(files(), Words{"full"});
  EXPECT_EQ(read("full/mine"), "text");
}

TEST_F(Functions, NewSaysWhatToDoIfTheProgramIsAlone) {
  std::filesystem::copy_file(program_path(), path("walsim"));
  std::filesystem::create_directory(path("empty"));
  const Result result = finish(start({path("walsim"), "new", "empty", "XLogWrite"}));
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.err, {"no library", "-DCMAKE_PREFIX_PATH="}));
  EXPECT_TRUE(says(read("empty/CMakeLists.txt"), {"find_package(walsim REQUIRED)"}));
}

}  // namespace
}  // namespace walsim::test
