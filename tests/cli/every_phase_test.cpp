// Budgets and signals end every command, whatever it is busy with.
#include <sys/stat.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "sim/base/sanitizers.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

#if defined(SIM_ASAN) || defined(SIM_TSAN)
constexpr bool kMemoryIsTheProgramsOwn = false;
#else
constexpr bool kMemoryIsTheProgramsOwn = true;
#endif

// Each would run for minutes at least.
const std::vector<std::string> kOversized = {
    "check crash --set sector_size=512 --set workload=commit:64kB",
    "check stale-fd --set walsenders=0 --set workload=commit:200MB",
    "check stale-fd --set walsenders=2000",
    "check bench-ring --set walsenders=4 --search bfs",
    "check ring-race --set memory_model=weak --set walsenders=6",
    "check ring-race --set memory_model=weak --set walsenders=6 --barriers",
    "check wakeup --set walsenders=60",
    "check bench-ring --set walsenders=4 --search bfs --graph states.dot",
    "bugs large.toml --search bfs",
    "fuzz primary --set walsenders=2000 --set workload=200*commit:8168",
    "fuzz stale-fd --runs 1e12",
    "measure direct-io --set clients=2000 --set transactions=1000000000 --runs 1",
    "script long.jsonl",
    "replay stale.json --set read_path=v7 --set walsenders=8000 --set workload=commit:200MB",
    ("replay stale.json --set read_path=v7 --set walsenders=8000 --set workload=commit:200MB "
     "--format itf"),
    "explore stale-fd --set walsenders=60 --set read_path=v7 < find.txt",
};

class EveryPhase : public ProgramTest {
 protected:
  EveryPhase() {
    std::string ops = R"({"op": "flush"})";
    for (int i = 0; i < 200; ++i) ops += R"(, {"op": "insert", "bytes": 1000000})";
    std::string cases;
    for (int i = 0; i < 200; ++i) cases += R"({"ops": [)" + ops + "]}\n";
    write("long.jsonl", cases);
    write("find.txt", "find\n");
    write("large.toml", replaced(walsim({"list", "bugs", "buffer-read-leaves-stale-fd"}).out,
                                 "[faulty]", "[settings]\nwalsenders = 2000\n[faulty]"));
    write("stale.json", contents("traces/buffer-read-leaves-stale-fd.trace.json"));
  }

  // `line` is for the shell, after `before`.
  [[nodiscard]] pid_t begin(const std::string& line, const std::string& before = "") const {
    return start({"/bin/sh", "-fc", before + "exec \"$0\" " + line, program_path()});
  }

  // A program that does not end is killed, which fails the test.
  [[nodiscard]] Result await_end(pid_t process) const {
    const auto has_ended = [&] {
      siginfo_t info{};
      waitid(P_PID, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT);
      return info.si_pid != 0;
    };
    if (!soon(has_ended)) kill(process, SIGKILL);
    return finish(process);
  }

  static bool soon(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (!condition()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
  }

  static std::string status(pid_t process, const std::string& label) {
    std::ifstream file("/proc/" + std::to_string(process) + "/status");
    std::string word;
    while (file >> word && word != label) continue;
    return file >> word ? word : "0";
  }

  static bool catches_signals(pid_t process) {
    return status(process, "Name:") == "walsim" &&
           (std::stoull(status(process, "SigCgt:"), nullptr, 16) >> (SIGTERM - 1) & 1U) != 0;
  }

  static void expect_incomplete(const Result& result, const std::string& reason) {
    EXPECT_EQ(result.code, 3) << result.out << result.err;
    EXPECT_TRUE(says(result.out + result.err, {reason}));
  }
};

TEST_F(EveryPhase, TimeRunsOut) {
  for (const std::string& line : kOversized) {
    SCOPED_TRACE(line);
    expect_incomplete(await_end(begin(line + " --max-time 200ms")), "the time");
  }
}

TEST_F(EveryPhase, MemoryRunsOut) {
  for (const std::string& line : kOversized) {
    SCOPED_TRACE(line);
    // The others never need much, and are ended by the time.
    const bool is_large = line.find("walsenders=2000") != line.npos;
    const Result result =
        await_end(begin(line + " --max-memory 30MB" + (is_large ? "" : " --max-time 500ms")));
    expect_incomplete(result, is_large ? "the memory" : "the ");
    if (kMemoryIsTheProgramsOwn) {
      EXPECT_LT(result.peak_bytes, std::uint64_t{120} << 20U);
    }
  }
}

TEST_F(EveryPhase, TheSystemRefusesMemory) {
  if (!kMemoryIsTheProgramsOwn) GTEST_SKIP() << "a sanitizer needs a vast address space";
  for (const std::string& line : kOversized) {
    SCOPED_TRACE(line);
    const Result result = await_end(begin(line + " --max-time 300ms", "ulimit -v 50000; "));
    EXPECT_EQ(result.code, 3) << result.out << result.err;
  }
}

TEST_F(EveryPhase, ASignalEndsIt) {
  int signal = SIGINT;
  for (const std::string& line : kOversized) {
    SCOPED_TRACE(line);
    const pid_t process = begin(line);
    EXPECT_TRUE(soon([&] { return catches_signals(process); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    kill(process, signal);
    EXPECT_EQ(await_end(process).code, 3);
    signal = signal == SIGINT ? SIGTERM : SIGINT;
  }
}

TEST_F(EveryPhase, InputThatNeverComesIsNotWaitedFor) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  const Result result = await_end(begin("replay pipe --max-time 50ms --json"));
  expect_incomplete(result, "time budget");
  EXPECT_EQ(result.json().at(0)["verdict"].text(), "incomplete");
}

TEST_F(EveryPhase, ASecondCtrlCEndsItAtOnce) {
  ASSERT_EQ(mkfifo(path("unread").c_str(), S_IRWXU), 0);
  const pid_t process = begin("replay stale.json --out unread");
  EXPECT_TRUE(soon([&] { return catches_signals(process) && status(process, "State:") == "S"; }));
  EXPECT_TRUE(soon([&] {
    kill(process, SIGINT);
    return status(process, "State:") == "Z";
  }));
  expect_incomplete(await_end(process), "interrupted twice");
}

TEST_F(EveryPhase, AFailureTooLongForTheBudgetStillGetsATraceThatReplays) {
  if (!kMemoryIsTheProgramsOwn) GTEST_SKIP() << "the budget would not cover the first run";
  const Result result = await_end(
      begin("fuzz primary --set read_path=v4 --set walsenders=300 --set "
            "workload=200*commit:8168 --max-memory 100MB --max-time 3 --threads 1 --json"));
  ASSERT_EQ(result.code, 1) << result.out << result.err;
  EXPECT_LT(result.peak_bytes, std::uint64_t{140} << 20U);
  const sim::JsonNode run = result.json().at(0);
  EXPECT_EQ(run["property"].text(), "no-stale-fd");
  EXPECT_EQ(walsim({"replay", run["trace"].text(), "--json"}).code, 1);
}

TEST_F(EveryPhase, ATraceHasNoLimitOnItsSize) {
  if (!kMemoryIsTheProgramsOwn) GTEST_SKIP() << "a sanitizer takes minutes to read so much";
  const std::string blank_line = std::string(1023, ' ') + "\n";
  std::string padding;
  while (padding.size() <= std::size_t{64} << 20U) padding += blank_line;
  write("large.json", read("stale.json") + padding);
  EXPECT_EQ(walsim({"replay", "large.json"}).code, 1);
  expect_incomplete(walsim({"replay", "large.json", "--max-memory", "40MB"}), "memory budget");
}

TEST_F(EveryPhase, AMillionRoundsOfTheSameAreNotTheModelsFault) {
  write("long.toml",
        "model = 'counter'\nproperties = ['no-deadlock']\n[settings]\nincrements = 1000000\n");
  expect_incomplete(walsim({"check", "long.toml", "--max-time", "3", "--max-memory", "300MB"}),
                    "budget");
}

TEST_F(EveryPhase, ASearchGetsAsManyFilesAsItNeeds) {
  write("files.toml",
        "model = 'primary'\nproperties = ['no-panic']\n[settings]\nwalsenders = 0\n"
        "wal_writer = off\nsegment_pages = 1\nworkload = 'commit:600kB'\n");
  const Result result = walsim({"check", "files.toml"});
  EXPECT_EQ(result.code, 0) << result.out << result.err;
}

}  // namespace
}  // namespace walsim::test
