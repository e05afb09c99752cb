// Finding a diff's lines in a program, and seeing which of them run.
#include "real/platform/placement.hpp"

#include <fmt/core.h>

#include "tests/native/bench.hpp"

namespace walsim::sim::native {
namespace {

const std::string kAdded =
    " \t/* Never so many. */\n+\tif (argc > 100)\n+\t\tputs(argv[100]);\n \n+\tsay(\"first\");\n"
    " \tprintf(\"%d %s\\n\",\n-\t\t   0, \"old\");\n+\t\t   1, \"second\");\n";

class Placement : public InSandbox {
 protected:
  Placement() {
    std::filesystem::create_directories(folder_);
    std::filesystem::copy_file(WALSIM_LINES, folder_ / "postgres");
  }
  ~Placement() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] real::Focus place(const std::string& hunk, const std::string& source = ".") const {
    real::Diff diff{.source = source};
    diff.add("--- a/native/lines.c\n+++ b/native/lines.c\n" + hunk);
    real::Installation build;
    build.bindir = folder_;
    return real::place_diff(diff, real::Server(build));
  }

  static std::string numbers_in(const real::Focus& focus) {
    std::string text;
    for (const real::ChangedLine& line : focus.lines)
      text += fmt::format("{}:{} ", line.function, line.number);
    return text;
  }

  std::filesystem::path folder_ = testing::TempDir() + fmt::format("walsim-placement-{}", getpid());
};

class Passes final : public OneProgram {
 public:
  explicit Passes(const real::Focus& focus) : OneProgram({WALSIM_LINES}) {
    Process& process = launch("program", {{WALSIM_LINES}});
    for (const real::ChangedLine& line : focus.lines) {
      const Address address = process.address_of(code.site_named(line.places.at(0)).value(), code);
      process.breakpoints.note_first_pass(process.tracee, address);
      lines_[address] = line.number;
    }
    run_aside({id_of(process)});
  }

  std::set<real::LineNumber> seen;

 private:
  void passed(Process& /*process*/, Address place) override { seen.insert(lines_.at(place)); }

  std::map<Address, real::LineNumber> lines_;
};

TEST_F(Placement, FollowsAHunkToWhereTheSourceHasIt) {
  const real::Focus focus = place("@@ -113,4 +113,7 @@ main(int argc)\n" + kAdded);
  EXPECT_EQ(numbers_in(focus), "main:14 main:15 main:17 main:18 ");
  EXPECT_EQ(focus.doubts, std::vector<std::string>{});
  const Passes run(focus);
  EXPECT_EQ(run.seen, (std::set<real::LineNumber>{14, 17, 18}));
  EXPECT_EQ(run.output, "first\n1 second\n");
}

TEST_F(Placement, TheNextLineStandsForOneThatIsRemoved) {
  EXPECT_EQ(
      numbers_in(place("@@ -15,3 +15,2 @@ main(int argc)\n \t\tputs(argv[100]);\n-\tgone();\n \n")),
      "main:17 ");
}

TEST_F(Placement, ARemovalThatCannotBePlacedStandsForNoLine) {
  EXPECT_EQ(numbers_in(place("@@ -9,4 +9 @@ say(void)\n-gone(void)\n-{\n-}\n \n")), "");
  EXPECT_EQ(place("@@ -16 +15,0 @@ main(int argc)\n-\tgone();\n").not_found.size(), 1U);
}

TEST_F(Placement, WithoutTheSourceOnlyAHunkThatFitsIsTaken) {
  const real::Focus right = place("@@ -13,4 +13,7 @@ main(int argc)\n" + kAdded, folder_);
  EXPECT_EQ(right.lines.size(), 4U);
  EXPECT_EQ(right.doubts.size(), 1U);
  const real::Focus moved = place("@@ -14,4 +14,7 @@ main(int argc)\n" + kAdded, folder_);
  EXPECT_EQ(moved.lines.size(), 0U);
  EXPECT_EQ(moved.not_found.size(), 1U);
}

TEST_F(Placement, ABuildWithoutTheDiffIsRefused) {
  EXPECT_THROW(
      static_cast<void>(place("@@ -20,1 +20,1 @@ main(int argc)\n-\treturn 0;\n+\treturn 1;\n")),
      InputError);
}

}  // namespace
}  // namespace walsim::sim::native
