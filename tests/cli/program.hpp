// Runs the real program, as a user would, in a folder of its own.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "sim/base/json_node.hpp"

namespace walsim::test {

using Words = std::vector<std::string>;

struct Result {
  // Standard output, which must hold one JSON value on each line.
  [[nodiscard]] std::vector<sim::JsonNode> json() const;

  int code = 0;  // the exit code, or minus the signal that ended it
  std::string out;
  std::string err;
  std::uint64_t peak_bytes = 0;
};

// The folder goes with the test. Commands share the files for their output, so one runs at a time.
class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  [[nodiscard]] Result walsim(const Words& arguments) const;

  // Any command, by its path. Standard error goes to `terminal` if one is named.
  [[nodiscard]] pid_t start(Words command, const std::string& terminal = "") const;
  [[nodiscard]] Result finish(pid_t process) const;

  // For each run of the command with these settings, the property violated or else the verdict.
  [[nodiscard]] Words outcomes(const Words& arguments, const Words& settings = {}) const;

  // Exit code 2, nothing on standard output, and `cause` in the message.
  void expect_refusal(const Words& arguments, const std::string& cause) const;

  // Files in the test's folder, which is the program's working directory.
  [[nodiscard]] std::string path(const std::string& name) const;
  void write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] Words files() const;

 private:
  std::string root_;
};

std::string contents(const std::string& path);

std::string program_path();

// `arguments`, and then --set before each of `settings`.
Words with_set_options(Words arguments, const Words& settings);

// Whether the parts occur in `text` in this order, wherever lines are broken.
testing::AssertionResult says(const std::string& text, const Words& parts);

// `text` with the first `from` replaced. There must be one.
std::string replaced(std::string text, const std::string& from, const std::string& to);

}  // namespace walsim::test
