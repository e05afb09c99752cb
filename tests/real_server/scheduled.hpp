// Runs the program on a real server under the scheduler.
#pragma once

#include <filesystem>

#include "real/host/installation.hpp"
#include "sim/native/sandbox.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {

// One plain client of each kind, with nothing drawn that takes long to learn.
inline const Words kSmall = {"--set=inserters=1", "--set=walsenders=2", "--set=sender=mixed",
                             "--set=readers=1",   "--set=breakpoints=", "--threads=1"};

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Nothing is left to draw or to shrink but the schedule.
inline const Words kPlainCluster =
    kSmall + Words{"--set=features=",         "--set=walsenders=0",
                   "--set=readers=0",         "--set=replies=on",
                   "--set=wal_buffers=8",     "--set=commit_delay=",
                   "--set=wal_writer_delay=", "--set=wal_writer_flush_after=",
                   "--set=wal_recycle=",      "--set=wal_sync_method=",
                   "--set=max_wal_size="};

class Scheduled : public ProgramTest {
 protected:
  virtual std::string find_server() { return debians_server(); }

  static std::string debians_server() {
    const std::string path = WALSIM_DEBIAN_POSTGRES "/pg_config";
    if (!std::filesystem::exists(path))
      throw sim::InputError("scripts/test has not unpacked " + path);
    return path;
  }

  void SetUp() override {
    try {
      const sim::native::Sandbox can_be_made;
      pg_config_ = find_server();
    } catch (const sim::InputError& error) {
      if (!real::environment_variable("CI").empty()) FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  // The PG* variables would break any connection that heeded them.
  [[nodiscard]] pid_t start_on_server(const Words& arguments) const {
    return start(Words{"/usr/bin/env", "XDG_CACHE_HOME=" + cache_, "PGSERVICE=no-such-service",
                       "PGOPTIONS=--bad=1", program_path()} +
                 arguments + Words{"--pg-config", pg_config_});
  }

  [[nodiscard]] Result on_server(const Words& arguments) const {
    return finish(start_on_server(arguments));
  }

  [[nodiscard]] Result fuzz(const Words& arguments) const {
    return on_server(Words{"fuzz", scenario_} + arguments);
  }

  // The one object that it prints, with that exit code.
  [[nodiscard]] sim::JsonNode verdict(int code, const Words& arguments) const {
    const Result result = fuzz(arguments + Words{"--json"});
    EXPECT_EQ(result.code, code) << result.out << result.err;
    return result.json().at(0);
  }

  static std::int64_t count(const sim::JsonNode& number) { return number.number(0, INT64_MAX); }

  std::string scenario_ = "real-stream";
  std::string pg_config_;
  std::string cache_ = WALSIM_TEST_CACHE;
};

}  // namespace walsim::test
